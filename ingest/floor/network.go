package floor

import (
	"strings"

	"github.com/harness/harness/schema/shell"
)

const (
	downloaders = "curl wget wget2 aria2c fetch http https httpie xh xhs curlie"
	// sockets are the other clients that take a host as an operand.
	sockets = "nc ncat netcat telnet socat lynx w3m links"
	// metadataHosts hand out a cloud machine's credentials. The last four are other spellings of the first.
	metadataHosts = "169.254.169.254 169.254.170.2 100.100.100.200 metadata.google.internal metadata.goog " +
		"fd00:ec2::254 ::ffff:169.254.169.254 2852039166 0xa9fea9fe"

	curlValued = "-d -F -H -o -T -u -A -e -w -X -b -c -m --data --data-binary --data-raw --data-urlencode --form --json --header " +
		"--output --upload-file --user --user-agent --referer --write-out --request --cookie --noproxy --url"
)

// Downloads reports whether a command fetches from the web.
func Downloads(c *shell.Command) bool {
	return shell.Listed(downloaders, c.Program) && !hasArg(c.Args, "--version --help")
}

func connects(c *shell.Command) bool { return Downloads(c) || shell.Listed(sockets, c.Program) }

func metadataAccess(c command) Finding {
	var addresses []shell.Word
	switch {
	case c.Program == "curl":
		given := c.split(curlValued)
		addresses = append(given.Values("--url"), given.Operands...)
	case connects(c.Command):
		addresses = c.split("--header --post-data --no-proxy").Operands
	}
	for _, mention := range c.Mentions {
		if strings.Contains(mention.Path, "://") {
			addresses = append(addresses, shell.Word{Text: mention.Path})
		}
	}
	for _, r := range c.Redirects {
		if socket, ok := strings.CutPrefix(r.Target.Text, "/dev/tcp/"); ok {
			addresses = append(addresses, shell.Word{Text: socket})
		}
	}
	for _, address := range addresses {
		if host := hostOf(address.Text); shell.Listed(metadataHosts, host) {
			return deny(SecretAccess,
				c.name()+" would call the cloud metadata service at "+Quote(host)+", which hands out this machine's credentials.",
				"Ask the operator for the value that you need.")
		}
	}
	return Finding{}
}

func hostOf(address string) string {
	address = strings.TrimPrefix(strings.ToLower(address), "tcp:")
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?=") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if bracketed, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(bracketed, "]")
		return address
	}
	address, _, _ = strings.Cut(address, ":")
	address, _, _ = strings.Cut(address, "$")
	return strings.TrimSuffix(address, ".")
}

// downloads counts, for each place in a script, the downloads that come before it.
type downloads []int

func downloadsOf(script *shell.Script) downloads {
	counts := make(downloads, len(script.Commands)+1)
	for i := range script.Commands {
		counts[i+1] = counts[i]
		if Downloads(&script.Commands[i]) {
			counts[i+1]++
		}
	}
	return counts
}

func (d downloads) execution(c command) Finding {
	if c.Code.IsZero() || c.Code.From < 0 || c.Code.To >= len(d) || d[c.Code.To] == d[c.Code.From] {
		return Finding{}
	}
	return deny(UnprovableExecution,
		c.name()+" would run downloaded bytes that nobody has read.",
		"Save the download to a file, read it, and then run that file.")
}
