package powershell

import (
	"slices"
	"strings"
)

// cmdlet says how a cmdlet takes its arguments, and what it does. All names are in lower case.
type cmdlet struct {
	// names are the cmdlet's own and its aliases.
	names string
	// positional are the parameters that may be given by position, in order, and valued the others that take a value.
	positional, valued string
	// runsBlocks says that restate lists the commands of script blocks, and keepsValues those inside the other arguments.
	runsBlocks, keepsValues bool
	restate                 func(call) code
}

// cmdlets is a function so that the table costs nothing when the program starts.
func cmdlets() []cmdlet {
	return []cmdlet{
		{names: "remove-item ri rm rmdir del erase rd", positional: "path", restate: removeItem},
		{names: "clear-content clc", positional: "path", restate: onPaths("truncate -s 0")},
		{names: "get-content gc cat type import-csv ipcsv format-hex fhx", positional: "path", restate: onPaths("cat"),
			valued: "totalcount tail readcount delimiter header"},
		{names: "select-string sls", positional: "pattern path", valued: "context culture inputobject", restate: selectString},
		{names: "set-content export-csv epcsv", positional: "path value", valued: "delimiter inputobject", restate: write(">")},
		{names: "out-file tee-object tee", positional: "path", valued: "inputobject width variable", restate: write(">")},
		{names: "add-content ac", positional: "path value", restate: write(">>")},
		{names: "new-item ni", positional: "path", valued: "name itemtype type value target", restate: newItem},
		{names: "copy-item cpi copy cp", positional: "path destination", restate: transfer("cp -r")},
		{names: "move-item mi move mv", positional: "path destination", restate: transfer("mv")},
		{names: "rename-item rni ren", positional: "path destination", valued: "newname", restate: transfer("mv")},
		{names: "set-location sl cd chdir", positional: "path", restate: onPaths("cd")},
		{names: "push-location pushd", positional: "path", restate: onPaths("pushd")},
		{names: "pop-location popd", restate: always("popd")},
		{names: "get-location gl pwd", restate: func(call) code { return yields(value{variable("PWD")}) }},
		{names: "get-childitem gci dir ls", positional: "path filter", valued: "depth attributes", restate: childItems},
		{names: "get-item gi resolve-path rvpa convert-path cvpa", positional: "path", restate: item},
		{names: "test-path get-filehash get-acl", positional: "path", valued: "pathtype algorithm", restate: onPaths("stat")},
		{names: "new-temporaryfile", restate: always("mktemp")},
		{names: "join-path", positional: "path childpath", keepsValues: true, restate: joinPath},
		{names: "write-output write echo", positional: "inputobject", keepsValues: true, restate: output},
		{names: "write-host write-warning write-error write-verbose", positional: "inputobject", restate: always("echo")},
		{names: "where-object where ? sort-object select-object select out-string", restate: passOn},
		{names: "foreach-object foreach %", positional: "membername", runsBlocks: true, restate: forEach},
		{names: "invoke-webrequest iwr invoke-restmethod irm", positional: "uri", restate: webRequest,
			valued: "outfile infile method body headers contenttype useragent timeoutsec proxy form"},
		{names: "invoke-expression iex", positional: "command", keepsValues: true, restate: invokeExpression},
		{names: "start-process saps start", positional: "path argumentlist", restate: startProcess,
			valued: "workingdirectory verb windowstyle redirectstandardoutput redirectstandarderror redirectstandardinput"},
		{names: "get-process gps", positional: "name", valued: "id", restate: func(c call) code { return code{"ps", c.given["name"]} }},
		{names: "stop-process spps", positional: "id", valued: "name", restate: stopProcess},
		{names: "stop-computer", restate: always("shutdown")},
		{names: "restart-computer", restate: always("reboot")},
		{names: "format-volume clear-disk remove-partition", restate: always("wipefs --all " + unknown().bash())},
	}
}

func findCmdlet(name string) (cmdlet, bool) {
	if module, inModule, found := strings.Cut(name, `\`); found && strings.HasPrefix(module, "microsoft.powershell.") {
		name = inModule
	}
	for _, c := range cmdlets() {
		if listed(c.names, name) {
			restate := c.restate
			c.restate = func(given call) code {
				if given.has("whatif") {
					return code{text: "echo"}
				}
				return restate(given)
			}
			return c, true
		}
	}
	return cmdlet{}, false
}

func always(command string) func(call) code { return func(call) code { return code{text: command} } }

func yields(v value) code { return code{echo(v), v} }

func onPaths(command string) func(call) code {
	return func(c call) code { return code{text: command + " " + files(c.paths()).bash()} }
}

// files leaves out the paths of drives that hold no files, such as Env:.
func files(paths value) value {
	return slices.DeleteFunc(slices.Clone(paths), func(path word) bool {
		text, _ := path.text()
		drive, _, found := strings.Cut(strings.ToLower(text), ":")
		return found && listed("env variable alias function", drive)
	})
}

// patterns are the names that -Filter or -Include narrow a cmdlet to.
func (c call) patterns() value { return slices.Concat(c.given["filter"], c.given["include"]) }

func removeItem(c call) code {
	paths := files(c.paths())
	if patterns := c.patterns(); len(patterns) > 0 {
		paths = joined(paths, "/", patterns)
	}
	command := "rm -f -- "
	if c.has("recurse") || c.has("rf") || c.has("fr") {
		command = "rm -rf -- "
	}
	return code{text: command + paths.bash()}
}

func selectString(c call) code {
	command := "grep -e "
	if c.has("quiet") {
		command = "grep -q -e "
	}
	paths := c.paths()
	if !c.has("path") && !c.has("literalpath") && paths.bash() == unknown().bash() {
		paths = nil // It searches text that is piped in.
	}
	return code{text: command + c.given["pattern"].orUnknown().first() + " " + paths.bash()}
}

func (v value) first() string { return v[:min(1, len(v))].bash() }

func write(redirect string) func(call) code {
	return func(c call) code {
		command, operator := "cat", redirect
		if c.has("value") {
			command = echo(c.given["value"])
		}
		if c.has("append") || c.has("a") {
			operator = ">>"
		}
		var redirects strings.Builder
		for _, path := range files(slices.Concat(c.given["path"], c.given["literalpath"])) {
			redirects.WriteString(" " + operator + " " + path.bash())
		}
		return code{text: command + redirects.String()}
	}
}

func newItem(c call) code {
	paths := c.given["path"]
	if paths == nil {
		paths = c.given["name"]
	} else if c.has("name") {
		paths = joined(paths, "/", c.given["name"])
	}
	kind := strings.ToLower(slices.Concat(c.given["itemtype"], c.given["type"]).bash())
	switch {
	case strings.HasPrefix(kind, "'d"):
		return code{"mkdir -p " + paths.bash(), paths}
	case !c.has("force"):
		return code{"touch " + paths.bash(), paths}
	}
	c.given["path"] = paths
	return write(">")(c)
}

func transfer(command string) func(call) code {
	return func(c call) code {
		to := slices.Concat(c.given["destination"], c.given["newname"])
		if len(to) == 0 {
			to = value{literal(".")}
		}
		return code{text: command + " -- " + c.paths().bash() + " " + to.bash()}
	}
}

// childItems puts out a pattern for what it would list.
func childItems(c call) code {
	dirs, patterns := c.paths(), c.patterns()
	if dirs == nil {
		dirs = value{literal(".")}
	}
	listing := "ls " + dirs.bash()
	if len(patterns) > 0 {
		return code{listing, joined(dirs, "/", patterns)}
	}
	var items value
	for _, dir := range dirs {
		// A pattern, or a name such as .env or notes.txt, is taken for files and not for a directory.
		text, _ := dir.text()
		if name := text[strings.LastIndexAny(text, `/\`)+1:]; !strings.ContainsAny(strings.TrimRight(name, "."), "*?.") {
			dir = slices.Concat(dir, literal("/*"))
		}
		items = append(items, dir)
	}
	return code{listing, items}
}

func item(c call) code { return code{"ls " + c.paths().bash(), c.paths()} }

func joinPath(c call) code { return yields(joined(c.paths(), "/", joinPaths(c.given["childpath"]))) }

func output(c call) code {
	if !c.has("inputobject") {
		return passOn(c)
	}
	return yields(c.given["inputobject"])
}

// passOn is for cmdlets that put out some of what they are given.
func passOn(c call) code { return code{"cat", c.input} }

func forEach(c call) code {
	if len(c.blocks) == 0 && strings.EqualFold(c.given["membername"].bash(), "'delete'") {
		return removeItem(c)
	}
	var body []string
	for _, block := range c.blocks {
		body = append(body, block.text)
	}
	return code{text: loop(currentItem, c.input, strings.Join(body, "\n"))}
}

func webRequest(c call) code {
	command := "curl " + c.given["uri"].bash()
	if c.has("outfile") {
		command += " -o " + c.given["outfile"].first()
	}
	if c.has("infile") {
		command += " -T " + c.given["infile"].first()
	}
	return code{text: command}
}

func invokeExpression(c call) code {
	if !c.has("command") {
		return code{text: "pwsh -Command -"}
	}
	return code{text: "pwsh -Command " + c.given["command"].bash()}
}

// startProcess splits literal arguments at spaces, as the program that gets them does.
func startProcess(c call) code {
	words := slices.Clone(c.given["path"])
	for _, arg := range c.given["argumentlist"] {
		text, known := arg.text()
		if !known {
			words = append(words, arg)
		}
		for field := range strings.FieldsSeq(text) {
			words = append(words, literal(strings.Trim(field, `"`)))
		}
	}
	if c.has("workingdirectory") {
		return code{text: "(cd " + c.given["workingdirectory"].first() + "; " + words.bash() + ")"}
	}
	return code{text: words.bash()}
}

func stopProcess(c call) code {
	if c.has("name") {
		return code{text: "pkill " + c.given["name"].bash()}
	}
	if !c.has("id") && c.input.orUnknown().bash() != unknown().bash() {
		return code{text: "pkill " + c.input.bash()}
	}
	return code{text: "kill " + c.given["id"].orUnknown().bash()}
}
