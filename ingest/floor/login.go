package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// logins are the files and directories in a home where clients and other tools keep a login, and the keychains.
const logins = clientLogins + " " +
	".azure .pypirc .vault-token .my.cnf .cargo/credentials.toml .terraform.d/credentials.tfrc.json .cache/huggingface/token " +
	"Library/Keychains .local/share/keyrings .local/share/kwalletd .password-store"

// keychainTools print what a keychain or a password store holds.
var keychainTools = byProgram([]tool{
	{programs: "security", verbs: []verb{
		{words: "find-generic-password|find-internet-password", with: "-w -g"},
		{words: "dump-keychain|export"},
	}},
	{programs: "secret-tool", verbs: []verb{{words: "lookup|search"}}},
	{programs: "keyring", verbs: []verb{{words: "get"}}},
	{programs: "gpg gpg2", verbs: []verb{{with: "--export-secret-keys --export-secret-key --export-secret-subkeys"}}},
	{programs: "git", verbs: []verb{{words: "credential fill"}, {words: "credential-* get"}}},
})

// isLogin reports whether a path is, lies in, or is a pattern for one of the logins.
func (s *site) isLogin(p shell.Word) bool {
	if shell.Listed("/etc/shadow /etc/gshadow /etc/master.passwd", p.Text) || within(p.Text, "/Library/Keychains") {
		return true
	}
	for _, v := range s.recorded.Vars {
		if name, moved := strings.CutPrefix(p.Text, v.Value+"/"); moved && shell.Listed(movedLogins, name) {
			return true
		}
	}
	if p.State == shell.Unknown {
		variable, name, _ := strings.Cut(strings.TrimPrefix(p.Text, "${"), "}/")
		return shell.Listed(movedLogins, name) && slices.Contains(WiringVariables(), variable)
	}
	inHome, ok := strings.CutPrefix(p.Text, s.home+"/")
	if !ok || s.inProject(p.Text) {
		return false
	}
	return slices.ContainsFunc(strings.Fields(logins), func(login string) bool {
		return within(inHome, login) || (p.State == shell.Glob && !strings.HasSuffix(inHome, "*") && names(inHome, p.State, login))
	})
}

func keychainAccess(c command) Finding {
	t, known := keychainTools()[c.Program]
	if !known {
		return Finding{}
	}
	if _, found := lineOf(c.Args, "").find(t.verbs); !found {
		return Finding{}
	}
	return deny(SecretAccess, c.name()+" would print a password or a private key from a keychain.",
		"Let the program that needs it fetch it, or ask the operator.")
}

// keysSent denies packing the user's keys and logins, or copying them to another machine.
func (s *site) keysSent(c command) Finding {
	var sources []shell.Word
	switch c.Program {
	case "scp", "rsync":
		valued := rsyncValued
		if c.Program == "scp" {
			valued = "-i -F -o -P -J -l -c -S"
		}
		if operands := c.split(valued).Operands; len(operands) > 1 && strings.Contains(last(operands)[0].Text, ":") {
			sources = operands[:len(operands)-1]
		}
	case "tar", "zip":
		if c.Program == "zip" || onlyChecks(c) {
			given := c.split("-C -x --directory --exclude")
			sources = given.Operands
			for _, dir := range given.Values("-C --directory") {
				c.dir = dir.In(c.dir)
			}
		}
	}
	for _, source := range sources {
		file := source.In(c.dir)
		if file.Text = s.real(file.Text); !holdsPublicKeys(file.Text) && (s.inSecretDir(file) || s.isLogin(file)) {
			return deny(SecretAccess, c.name()+" would take a copy of "+Quote(file.Text)+", which holds keys or a login.",
				"Ask the operator to do that.")
		}
	}
	return Finding{}
}
