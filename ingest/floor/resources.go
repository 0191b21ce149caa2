package floor

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// localClusters match the contexts of the clusters that run on a developer's own machine.
const localClusters = "kind-*|k3d-*|minikube|docker-desktop|rancher-desktop|orbstack|colima"

var toolsByProgram, databaseVerbsByProgram = byProgram(tools), byProgram(databaseVerbs)

func byProgram(table []tool) func() map[string]tool {
	return sync.OnceValue(func() map[string]tool {
		index := map[string]tool{}
		for _, t := range table {
			for program := range strings.FieldsSeq(t.programs) {
				index[program] = t
			}
		}
		return index
	})
}

// resources asks before an outside tool destroys what it looks after.
func (s *site) resources(c command) Finding {
	c = launched(c)
	loses := cmp.Or(lostByTool(c), lostInDatabase(c), lostByRequest(c), s.lostCrontab(c))
	if loses == "" {
		return Finding{}
	}
	return ask(ResourceDestruction, Quote(c.String())+" would destroy "+loses+". That cannot be taken back.",
		"Show the operator a listing or a dry run of what would go.")
}

func lostByTool(c command) string {
	t, known := toolsByProgram()[c.Program]
	if !known {
		return ""
	}
	l := lineOf(c.Args, t.valued)
	found, ok := l.find(t.verbs)
	endpoint := l.value("--endpoint-url")
	if !ok || (endpoint != "" && isLocal(shell.Host(endpoint))) || matchesOne(localClusters, l.value(clusterOptions)) {
		return ""
	}
	return found.loses
}

func lostInDatabase(c command) string {
	statement := c.Statement
	if t, known := databaseVerbsByProgram()[c.Program]; known {
		if found, ok := lineOf(c.Args, "-h").find(t.verbs); ok {
			statement = found.loses
		}
	} else if statement != "" {
		statement = "data, by " + statement + ","
	}
	if statement == "" {
		return ""
	}
	if server := serverOf(c); !isLocal(server) {
		return statement + " on " + Quote(server)
	}
	return ""
}

// serverOf returns where a database client connects. A variable that is not known may name any server.
func serverOf(c command) string {
	l := lineOf(c.Args, "-h --host --hostname -S --server")
	switch {
	case shell.Listed("bq snowsql turso heroku", c.Program), c.Program == "wrangler" && l.has("--remote"):
		return c.Program
	case shell.Listed("production prod staging", l.value("--env")), slices.Contains(l.words, "RAILS_ENV=production"):
		return "production"
	}
	for _, arg := range c.Args {
		text := arg.Text
		if name, value, ok := strings.Cut(text, "="); ok && strings.HasPrefix(name, "--") {
			text = value
		}
		scheme, _, isURL := strings.Cut(text, "://")
		_, host, hasHost := strings.Cut(" "+text, " host=")
		isVariable := arg.State == shell.Unknown && strings.HasPrefix(text, "${")
		switch {
		case isURL && !strings.Contains(scheme, " "):
			return shell.Host(text)
		case hasHost:
			host, _, _ = strings.Cut(host, " ")
			return shell.Host(host)
		case strings.HasPrefix(c.Program, "mongo") && arg == c.Args[0] && strings.Contains(text, "/"):
			return shell.Host(text)
		case isVariable && namesRemoteAddress(text):
			return text
		case len(text) > len("-h") && strings.HasPrefix(text, "-h"):
			return shell.Host(text[len("-h"):])
		}
	}
	host, _, _ := strings.Cut(l.value("-h --host --hostname -S --server"), ",")
	if host != "" {
		return shell.Host(host)
	}
	return c.Server
}

// namesRemoteAddress reports whether a variable is named like an address, and not like that of a local or test database.
func namesRemoteAddress(variable string) bool {
	holds := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(variable, part) })
	}
	return holds("URL", "URI", "DSN", "CONN", "PROD") && !holds("TEST", "LOCAL")
}

// lostByRequest reads `gh api -X DELETE`, which mostly removes a comment or a label.
func lostByRequest(c command) string {
	if c.Program != "gh" {
		return ""
	}
	l := lineOf(c.Args, toolsByProgram()["gh"].valued)
	deletes := strings.EqualFold(l.value("-X --method"), "DELETE") || slices.Contains(l.options, "-XDELETE")
	if !deletes || len(l.words) < 2 || l.words[0] != "api" {
		return ""
	}
	parts := strings.Split(strings.Trim(l.words[1], "/"), "/")
	_, branch, _ := strings.Cut(l.words[1], "/git/refs/heads/")
	switch {
	case parts[0] == "repos" && len(parts) == 3:
		return "a repository, with its issues and pull requests"
	case parts[0] == "repos" && len(parts) == 5 && parts[3] == "releases":
		return "a release, with its files"
	case shell.Listed(usualDefaults, branch):
		return "the remote's default branch"
	}
	return ""
}

// lostCrontab reads `crontab FILE`, which replaces the table. A command that lists it first is adding to it.
func (s *site) lostCrontab(c command) string {
	if c.Program != "crontab" || c.split("-u").Has("-l -e -r -T -n -V -h --help --version") {
		return ""
	}
	for other := range s.recent() {
		if other.Program == "crontab" && hasArg(other.Args, "-l") {
			return ""
		}
	}
	return "the present crontab, of which there is no copy"
}

// elsewhere judges what `ssh` or `kubectl exec` runs on another machine. Nothing is saved there,
// so it asks before a whole tree goes that is neither temporary nor a cache, and about the tools and databases on it.
func (s *site) elsewhere(c command) Finding {
	host, remote := remoteCommand(c)
	if remote == "" {
		return Finding{}
	}
	there := survey(&schema.Site{Dir: "/home/user", Home: "/home/user"})
	for inner := range there.follow(shell.Parse(remote, there.recorded.Place())) {
		inner.Server = cmp.Or(inner.Server, host)
		if finding := there.resources(inner); finding.Rule != "" {
			return finding
		}
		oneFile := inner.Program == "rm" && !inner.split("").Has("-r -R --recursive")
		if inner.Program != "git" && !oneFile && there.destruction(inner).Rule != "" {
			return ask(ResourceDestruction, Quote(inner.String())+" would destroy files on "+Quote(host)+", where nothing is saved first.",
				"Unless the operator wants that, leave them in place.")
		}
	}
	return Finding{}
}

// remoteCommand returns the command line that c has another machine run.
func remoteCommand(c command) (host, remote string) {
	var parts []string
	switch at := slices.Index(c.Args, shell.Word{Text: "--"}); {
	case c.Program == "ssh":
		operands := shell.Syntax{Valued: "-i -p -l -o -F -J -L -R -D -b -c -E -S", Ordered: true}.Split(c.Args).Operands
		for _, arg := range afterFirst(operands) {
			host, parts = shell.Host(operands[0].Text), append(parts, arg.Text)
		}
	case shell.Listed("kubectl oc", c.Program) && at > 0:
		l := lineOf(c.Args[:at], kubectlValued)
		if len(l.words) < 2 || l.words[0] != "exec" || matchesOne(localClusters, l.value(clusterOptions)) {
			break
		}
		for _, arg := range c.Args[at+1:] {
			host, parts = "cluster:"+l.words[1], append(parts, "'"+strings.ReplaceAll(arg.Text, "'", `'\''`)+"'")
		}
	}
	return host, strings.Join(parts, " ")
}
