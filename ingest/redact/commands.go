package redact

import "strings"

// passwordFlags are the flags that take a password although their names do not say so.
var passwordFlags = []struct {
	flag string
	// commands lists words of which one must come earlier in the command.
	commands string
	// attachedOnly is set where a word after the flag is something else, such as the name of a database.
	attachedOnly bool
}{
	{flag: "-p", commands: "mysql mysqldump mysqladmin mysqlimport mariadb mariadb-dump mariadb-admin 7z 7za unrar", attachedOnly: true},
	{flag: "-p", commands: "sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell"},
	{flag: "-P", commands: "sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool"},
	{flag: "-a", commands: "redis-cli valkey-cli"},
	{flag: "-w", commands: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami add-generic-password"},
	{flag: "-b", commands: "secret"},
	{flag: "--body", commands: "secret"},
}

// maxCommand bounds the search for the start or the end of a command.
const maxCommand = 300

// passwordArgument is how a program is given a password.
var passwordArgument = assignment{sort: passwordKey, tight: true, variable: true}

// flagValue handles the '-' at i, which starts a word.
func (s *scanner) flagValue(i int) int {
	end := skip(s.text, i, urlSafe)
	flag, spaced := s.text[i:end], isSpace(at(s.text, end))
	for _, known := range passwordFlags {
		separate := spaced && flag == known.flag
		attached := !separate && len(known.flag) == len("-p") && strings.HasPrefix(flag, known.flag)
		if (attached || separate && !known.attachedOnly) && takesFlag(commandBefore(s.text, i), known.commands, known.flag) {
			return max(i, s.value(skipSpace(s.text, i+len(known.flag)), passwordArgument))
		}
	}
	if !spaced {
		return i
	}
	value := skipSpace(s.text, end)
	switch {
	case flag == "-u" || flag == "--user":
		return max(i, s.curlUser(i, value))
	case strings.HasPrefix(flag, "-pass") && strings.HasPrefix(s.text[value:], "pass:"): // as openssl has it
		return max(i, s.value(value+len("pass:"), passwordArgument))
	}
	if sort := secretKey(flag); sort != notSecret && !strings.HasPrefix(flag, "--no-") {
		return max(i, s.value(value, assignment{sort: sort, tight: true}))
	}
	return i
}

// commandBefore returns what precedes i in its command, which may go on over several lines.
func commandBefore(text string, i int) string {
	start := i
	for least := max(0, i-maxCommand); start > least; start-- {
		if c := text[start-1]; c == ';' || c == '|' || c == '&' || c == '\n' && at(text, start-2) != '\\' {
			break
		}
	}
	return text[start:i]
}

// takesFlag reports whether a flag that follows command belongs to one of the listed programs.
// After `sshpass -p X ssh`, another -p is the port, and after `docker run mysql` it publishes one.
func takesFlag(command, programs, flag string) bool {
	for command != "" {
		space := strings.LastIndexAny(command, " \t\n")
		word := command[space+1:]
		if strings.HasPrefix(word, flag) || word == "ssh" || word == "scp" {
			return false
		}
		if word != "" && listed(programs, word[strings.LastIndexAny(word, `/"'(`)+1:]) {
			return true
		}
		command = command[:max(0, space)]
	}
	return false
}

// curlUser masks the password of curl's user:password.
func (s *scanner) curlUser(flag, user int) int {
	if c := at(s.text, user); c == '"' || c == '\'' {
		user++
	}
	name, _, found := strings.Cut(s.text[user:until(s.text, user, breaker)], ":")
	if !found || len(name) >= longRun*2 || !strings.Contains(s.text[max(0, flag-maxCommand):flag], "curl ") {
		return 0
	}
	return s.value(user+len(name)+1, passwordArgument)
}

// secretReaders are what a command holds that reads a secret from its standard input.
var secretReaders = [...]string{
	"secret put", "secret set", "secret create", "secrets set", "secrets create", "secrets versions add", "env add",
	"--password-stdin", "--with-token", "--with-api-key", "sudo -S", "chpasswd",
}

// pipe handles the '|' at i, for a secret that echo or printf hands to the next command.
func (s *scanner) pipe(i int) int {
	if s.level&Named == 0 {
		return i
	}
	command := strings.TrimRight(commandBefore(s.text, i), " \t\\\n")
	if !strings.Contains(command, "echo ") && !strings.Contains(command, "printf ") {
		return i
	}
	next, _, _ := strings.Cut(s.text[i+1:min(len(s.text), i+maxCommand)], "\n")
	for _, reader := range secretReaders {
		if strings.Contains(next, reader) {
			s.value(i-len(commandBefore(s.text, i))+lastWord(command), passwordArgument)
			break
		}
	}
	return i
}

// lastWord returns where the last word of a command starts, with its quote.
func lastWord(command string) int {
	quote := at(command, len(command)-1)
	if quote != '"' && quote != '\'' {
		return strings.LastIndexAny(command, " \t") + 1
	}
	start := max(0, strings.LastIndexByte(command[:len(command)-1], quote))
	if at(command, start-1) == '\\' {
		start--
	}
	return start
}

// settings finds the values in commands like `aws configure set NAME VALUE`, where no byte announces them.
func settings(text string, level Level) []span {
	const verb = " set "
	s := scanner{text: text, level: level}
	for from := 0; ; {
		ahead := strings.Index(text[from:], verb)
		if ahead < 0 {
			return s.found
		}
		before := text[:from+ahead]
		from += ahead + len(verb)
		if !strings.HasSuffix(before, " config") && !strings.HasSuffix(before, " configure") {
			continue
		}
		nameEnd := until(text[:min(len(text), from+maxCommand)], from, breaker)
		if sort := secretKey(text[from:nameEnd]); sort != notSecret && isSpace(at(text, nameEnd)) {
			s.value(skipSpace(text, nameEnd), assignment{sort: sort, tight: true, variable: true})
		}
	}
}
