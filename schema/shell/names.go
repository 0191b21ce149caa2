package shell

import (
	"slices"
	"strings"
)

// prefixedGNU are the GNU programs that Homebrew installs with a g before their names.
const prefixedGNU = "rm rmdir unlink shred truncate dd find xargs mv cp ln tee cat head tail chmod chown env nice nohup"

// usualName gives a command the name by which its program is usually known: rm for grm, and for RM where case is ignored.
func (w *walker) usualName(inv *invocation) {
	written := inv.argv[0].Text
	if inv.argv[0].State != Literal || strings.Contains(written, "/") && !IsAbs(written) {
		return
	}
	dir := strings.LastIndexAny(written, `/\`) + 1
	name := written[dir:]
	if w.script.place.FoldsCase && name != "Rscript" {
		name = strings.ToLower(name)
	}
	if bare, prefixed := strings.CutPrefix(name, "g"); prefixed && Listed(prefixedGNU, bare) {
		name = bare
	}
	if name != written[dir:] {
		inv.argv = slices.Clone(inv.argv)
		inv.argv[0].Text = written[:dir] + name
	}
}

// unwrapApple removes macOS's arch or xcrun from the front of a command. Their options are whole words after one dash.
func unwrapApple(inv *invocation) bool {
	program, rest := programName(inv.argv[0].Word), inv.argv[1:]
	if program != "arch" && program != "xcrun" {
		return false
	}
	for ; len(rest) > 0 && strings.HasPrefix(rest[0].Text, "-"); rest = rest[1:] {
		switch option := strings.TrimLeft(rest[0].Text, "-"); {
		case Listed("f find h help version", option):
			return false
		case Listed("arch d e sdk toolchain", option) && len(rest) > 1:
			rest = rest[1:]
		}
	}
	if len(rest) == 0 {
		return false
	}
	inv.argv, inv.wrappers = rest, append(slices.Clip(inv.wrappers), program)
	return true
}

// Quote spells words as the arguments of a command. Only a leading ~/ is left to expand, as file tools expand it.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if rest, inHome := strings.CutPrefix(word, "~/"); inHome {
			quoted[i], word = "~/", rest
		}
		quoted[i] += "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
