package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// commonPrograms run much besides what an agent started: its own client, editors, terminals and the desktop.
const commonPrograms = "node nodejs python python3 java ruby bash zsh sh ssh sshd tmux code electron systemd launchd . .* .+ ^ " +
	clientPrograms

// permissions asks before the modes or owners of a whole tree change, since nothing records what they were.
func (s *site) permissions(c command) Finding {
	if !shell.Listed("chmod chown chgrp", c.Program) {
		return Finding{}
	}
	given := c.split("")
	blunt := hasArg(c.Args, "777 0777 666 000 0000 a+rwx a=rwx ugo+rwx a-rwx")
	for _, operand := range afterFirst(given.Operands) {
		p := operand.In(c.dir)
		p.Text = s.real(p.Text)
		sweeps := given.Has("-R --recursive") || strings.Contains(p.Text, "/**/")
		matters := false
		switch root := s.rootOf(p.Text); {
		case p.State == shell.Unknown:
			matters = sweeps && blunt && !s.surelyScratch(p.Text)
		case root != "":
			matters = sweeps && blunt && p.Text == root
		case s.inTemp(p.Text), s.isCache(p.Text):
		case strings.HasPrefix(p.Text, s.home+"/.") && !blunt:
			// A tool's own directory is being put right, as in `chmod -R go-rwx ~/.ssh`.
		default:
			matters = sweeps || (blunt && (s.isVital(p) || within(p.Text, "/etc")))
		}
		if matters {
			return ask(SweepingChange,
				Quote(c.String())+" would change who may use everything in "+Quote(p.Text)+", and nothing records how it is now.",
				"Change only the files that need it.")
		}
	}
	return Finding{}
}

// kills asks before processes are ended wholesale, and denies ending harness's own.
func (s *site) kills(c command) Finding {
	var victims string
	switch c.Program {
	case "pkill", "killall":
		victims = selected(c)
	case "killall5":
		victims = everyProcess
	case "kill":
		victims = s.killed(c)
	}
	switch victims {
	case "":
		return Finding{}
	case "harness":
		return deny(PolicyWrite, c.name()+" would end harness, which supervises this session.", "Tell the operator what you need.")
	case everyProcess:
	default:
		victims = "every process that matches " + Quote(victims)
	}
	return ask(SweepingChange, Quote(c.String())+" would end "+victims+", with its unsaved work, whoever started it.",
		"End only the process that you started, by its id, its port or its whole command line.")
}

const everyProcess = "every process that it may signal"

// selected says what pkill, killall or pgrep picks, if that is a wide choice.
func selected(c command) string {
	l := lineOf(c.Args, "-u -U --user --euid --uid -s --signal -P --parent -g -t -F --pidfile")
	switch {
	case l.has("-P --parent -g -t -F --pidfile -n --newest -0 --help -l"):
	case len(l.words) == 0 && l.has("-u -U --user --euid --uid"), slices.Contains(l.words, ""):
		return everyProcess
	default:
		for _, name := range l.words {
			if shell.Listed("harness "+hookProgram, name) || strings.HasPrefix(name, "harness daemon") {
				return "harness"
			}
			if shell.Listed(commonPrograms, strings.ToLower(name)) {
				return name
			}
		}
	}
	return ""
}

// killed says what `kill` ends, if that is a wide choice. Ids that are not known come from the commands just before it.
func (s *site) killed(c command) string {
	if len(c.Args) == 0 || hasArg(c.Args[:1], "-0 -l -HUP -USR1 -USR2") {
		return ""
	}
	target := last(c.Args)[0]
	switch {
	case target.Text == "-1" && len(c.Args) > 1, target.Text == "1":
		return everyProcess
	case target.State != shell.Unknown || !shell.Listed("$(...) ${stdin}", target.Text):
		return ""
	}
	wide, listing := "", false
	for before := range s.recent() {
		switch {
		case shell.Listed("pgrep pidof", before.Program):
			wide, listing = selected(before), false
		case before.Program == "ps":
			wide, listing = everyProcess, true
		case before.Program == "grep" && hasArg(before.Args, "-v"):
		case before.Program == "grep" && listing && wide != "":
			wide = selected(before)
		case !shell.Listed("cut tr sort uniq", before.Program) && !printsColumn(before):
			wide, listing = "", false
		}
	}
	return wide
}

func printsColumn(c command) bool {
	return c.Program == "awk" && len(c.Args) == 1 && strings.HasPrefix(c.Args[0].Text, "{")
}
