package provider

import (
	"cmp"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// Site is where harness is to be wired in, and what is to be called.
type Site struct {
	// UserHome is the user's home directory.
	UserHome string
	// Project is a worktree's root, or empty for the user's own settings.
	Project string
	Env     func(name string) string
	// Program is the path of harness.
	Program string
	// ProgramCommand and HookCommand are harness and harness-hook, quoted for a shell.
	ProgramCommand, HookCommand string
	// Chunks asks also for the hooks that fire for every piece of an answer.
	Chunks bool
}

// Dirs returns a client's directory for the user, which the variable may move, and the one to wire.
func (s Site) Dirs(name, variable string) (user, wired string) {
	user = cmp.Or(s.Env(variable), filepath.Join(s.UserHome, name))
	if s.Project != "" {
		return user, filepath.Join(s.Project, name)
	}
	return user, user
}

// Wiring is what one client's settings must hold for it to call harness.
type Wiring struct {
	// Title is the client's name for people.
	Title string
	// UserDir exists if the client has been used on this machine.
	UserDir string
	// HooksFile is a JSON file whose "hooks" object has a list for each event.
	HooksFile string
	// OtherHooksFiles are read by the client at the same site, and never written by harness.
	OtherHooksFiles []string
	Hooks           []WiredHook
	Settings        []Setting
	// Afterwards is what the user must still do, if anything.
	Afterwards string
	// Inspect finds what keeps wired hooks from running. ours recognises harness's command.
	Inspect func(hooksFile gjson.Result, ours func(command string) bool) []Fault
}

// WiredHook is one item of an event's list.
type WiredHook struct {
	Event string
	// Item is JSON: a handler with a "command", or a group whose "hooks" holds one.
	Item []byte
	// Optional marks a hook that is wired only on request, and so is not missed.
	Optional bool
}

// Setting is one more value in a settings file. It never replaces a value that is not harness's own.
type Setting struct {
	// What names it in a plan. It is empty for a value that the file's format demands.
	What string
	File string
	Key  []string
	// Value is JSON or, in a TOML file, the lines of the table.
	Value []byte
}

// Fault is something that keeps harness from working, and what to do about it.
type Fault struct{ Problem, Cure string }
