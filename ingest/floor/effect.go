package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// The effects of a command, each worded to follow the command in a sentence.
const (
	deletes     = "deletes files"
	overwrites  = "may overwrite a file"
	permits     = "changes permissions"
	usesNetwork = "uses the network"
)

// Effect says what a command does that is hard to take back, or "" if nothing. Appending is not.
func Effect(raw *shell.Command) string {
	c := command{Command: raw}
	_, sub, rest := c.Subcommand()
	switch {
	case len(destroyedPaths(c)) > 0, c.Program == "git" && sub == "rm":
		return deletes
	case shell.Listed("chmod chown chgrp chattr setfacl", c.Program):
		return permits
	case connects(raw), shell.Listed("ssh scp sftp ftp gh", c.Program), c.Program == "git" && shell.Listed("push pull fetch clone", sub),
		c.Program == "rsync" && slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return strings.Contains(arg.Text, ":") }),
		shell.Listed("npm pnpm yarn pip pip3 cargo gem go apt apt-get brew docker", c.Program) &&
			shell.Listed("install i ci add get publish push pull", sub):
		return usesNetwork
	case slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return r.Op == shell.Write && !isStream(r.Target) }),
		shell.Listed("cp mv install rsync", c.Program) && !c.split("").Has("-n --no-clobber"),
		c.Program == "tee" && len(c.split("").Operands) > 0 && !c.split("").Has("-a --append"),
		shell.Listed("sed gsed perl yq", c.Program) && editsInPlace(c.split("-e")),
		c.Program == "git" && (sub == "restore" || (shell.Listed("reset checkout", sub) && hasArg(rest, "--hard -- . -f"))):
		return overwrites
	}
	return ""
}

// WritesText reports whether a command may put text of its own into a file.
func WritesText(c shell.Command) bool {
	return slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return r.Op != shell.Read && !isStream(r.Target) }) ||
		shell.Listed("tee apply_patch", c.Program) || Effect(&c) == overwrites
}
