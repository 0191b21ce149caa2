package snapshot

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/harness/harness/schema/shell"
)

const (
	// alwaysBuilt are the directories that hold nobody's work, unless git tracks them.
	alwaysBuilt = "node_modules bower_components __pycache__ .venv .tox .nox .mypy_cache .pytest_cache .ruff_cache .gradle " +
		".next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .pnpm-store .zig-cache .stack-work"
	// builtIfIgnored are the directories that hold build output or dependencies where git ignores them.
	builtIfIgnored = "build _build dist dist-newstyle out target bin obj vendor deps Pods DerivedData .build .cache .output " +
		"coverage htmlcov .nyc_output zig-out"
	// builtEndings are those of ignored files that a build or a run leaves behind.
	builtEndings = ".o .obj .a .so .dylib .dll .exe .test .class .jar .pyc .pyo .wasm .map .tsbuildinfo .log .pid .swp .DS_Store"
)

// built reports whether an untracked path, given from the top of its worktree, is build output or a dependency.
func built(relative string, isDir, ignored bool) bool {
	dirs := relative
	if !isDir {
		if ignored && shell.Listed(builtEndings, path.Ext(relative)) {
			return true
		}
		dirs = path.Dir(relative)
	}
	for dir := range strings.SplitSeq(dirs, "/") {
		if shell.Listed(alwaysBuilt, dir) || ignored && shell.Listed(builtIfIgnored, dir) {
			return true
		}
	}
	return false
}

// markedBuilt reports whether a directory says of itself that it is a cache or a Python environment.
func markedBuilt(dir string) bool { return exists(dir+"/CACHEDIR.TAG") || exists(dir+"/pyvenv.cfg") }

func exists(name string) bool {
	_, err := os.Lstat(filepath.FromSlash(name))
	return err == nil
}

func isDir(name string) bool {
	info, err := os.Lstat(filepath.FromSlash(name))
	return err == nil && info.IsDir()
}

// RootOf returns the top of the worktree or submodule that holds a path, or nothing.
func RootOf(name string) string {
	for ; name != path.Dir(name); name = path.Dir(name) {
		if exists(name + "/.git") {
			return name
		}
	}
	return ""
}
