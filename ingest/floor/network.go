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
	host, _, _ := strings.Cut(shell.Host(strings.TrimPrefix(strings.ToLower(address), "tcp:")), "$")
	return strings.TrimSuffix(host, ".")
}

// isLocal reports whether a host is this machine, or a service as a compose file commonly names it.
func isLocal(host string) bool {
	const local = "localhost ::1 0.0.0.0 . (local) host.docker.internal " +
		"db database postgres postgresql pg mysql mariadb redis mongo mongodb localstack minio"
	return host == "" || shell.Listed(local, host) || strings.HasPrefix(host, "127.") || strings.HasSuffix(host, ".localhost")
}

// decodes reports whether a command turns text that nobody can read into something else.
func decodes(c *shell.Command) bool {
	return shell.Listed("base64 base32 openssl xxd", c.Program) && hasArg(c.Args, "-d -D --decode -r")
}

// downloads counts, for each place in a script, the downloads and decodings that come before it.
type downloads []int

func downloadsOf(script *shell.Script) downloads {
	counts := make(downloads, len(script.Commands)+1)
	for i := range script.Commands {
		counts[i+1] = counts[i]
		if Downloads(&script.Commands[i]) || decodes(&script.Commands[i]) {
			counts[i+1]++
		}
	}
	return counts
}

func (d downloads) execution(c command) Finding {
	if c.Code.IsZero() || c.Code.From < 0 || c.Code.To >= len(d) || d[c.Code.To] == d[c.Code.From] {
		return Finding{}
	}
	return ask(UnprovableExecution,
		c.name()+" would run downloaded or decoded bytes that nobody has read, with all of your rights.",
		"Save them to a file, read it, and then run that file.")
}
