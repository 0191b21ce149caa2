package checks

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

// dependency is what a manifest asks for under one name.
type dependency struct {
	spec   string
	pinned bool
	// local marks one that comes from the repository itself.
	local bool
}

// ecosystem reads one kind of manifest.
type ecosystem struct {
	read      func(text string) (map[string]dependency, error)
	lockfiles []string
}

func ecosystemOf(file string) (ecosystem, bool) {
	switch name := path.Base(file); {
	case name == "package.json":
		lockfiles := []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"}
		return ecosystem{readPackageJSON, lockfiles}, true
	case name == "pyproject.toml":
		return ecosystem{readPyproject, []string{"uv.lock", "poetry.lock", "pdm.lock"}}, true
	case strings.HasPrefix(name, "requirements") && strings.HasSuffix(name, ".txt"):
		return ecosystem{read: readRequirements}, true
	case name == "Cargo.toml":
		return ecosystem{readCargo, []string{"Cargo.lock"}}, true
	case name == "go.mod":
		return ecosystem{readGoMod, []string{"go.sum"}}, true
	case name == "Gemfile":
		return ecosystem{readGemfile, []string{"Gemfile.lock"}}, true
	}
	return ecosystem{}, false
}

// SupplyChain returns the added dependencies that are unpinned, or that left their lockfile unchanged.
func SupplyChain(t *Tree) []schema.Finding {
	var found []schema.Finding
	for _, file := range t.Changed {
		eco, isManifest := ecosystemOf(file)
		if !isManifest || strings.Contains("/"+file, "/node_modules/") || strings.Contains("/"+file, "/testdata/") {
			continue
		}
		if text := Read(t.Root, file); strings.TrimSpace(text) != "" {
			found = append(found, t.judgeManifest(file, text, eco)...)
		}
	}
	return found
}

func (t *Tree) judgeManifest(file, text string, eco ecosystem) []schema.Finding {
	now, err := eco.read(text)
	if err != nil {
		const summary = "The manifest cannot be read, so its dependencies are unchecked."
		return []schema.Finding{{Check: schema.CheckSupplyChain, File: file, Summary: summary, Detail: err.Error()}}
	}
	// If the earlier version cannot be read, every dependency is new.
	before, _ := eco.read(decode(t.Before(file)))
	stale := t.unchangedLockfile(file, eco.lockfiles)
	var found []schema.Finding
	for _, name := range slices.Sorted(maps.Keys(now)) {
		dep := now[name]
		old, existed := before[name]
		f := schema.Finding{Check: schema.CheckSupplyChain, File: file, Line: lineOf(text, name)}
		switch {
		case dep.local:
			continue
		case !dep.pinned && (!existed || old.pinned):
			f.Summary = fmt.Sprintf("%s is not pinned (%q).", name, dep.spec)
		case !existed && stale != "" && !t.inGoSum(stale, name, dep.spec):
			f.Summary = fmt.Sprintf("%s was added, but %s has not changed.", name, stale)
		default:
			continue
		}
		found = append(found, f)
	}
	return found
}

// unchangedLockfile returns the lockfile nearest above a manifest, if it is as the commit has it. A project may have none.
func (t *Tree) unchangedLockfile(manifest string, names []string) string {
	for dir := path.Dir(manifest); ; dir = path.Dir(dir) {
		stale := ""
		for _, name := range names {
			lockfile := path.Join(dir, name)
			if slices.Contains(t.Differing, lockfile) {
				return ""
			}
			if _, exists := slices.BinarySearch(t.Files, lockfile); exists {
				stale = lockfile
			}
		}
		if stale != "" || dir == "." {
			return stale
		}
	}
}

// inGoSum allows for go.sum, which may already hold a module that go.mod did not name.
func (t *Tree) inGoSum(lockfile, name, version string) bool {
	return path.Base(lockfile) == "go.sum" && strings.Contains(Read(t.Root, lockfile), name+" "+version+" ")
}

func lineOf(text, name string) int {
	for i, line := range strings.Split(text, "\n") {
		words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return strings.ContainsRune(" \t\"'=<>~!,:;[]{}", r) })
		if slices.Contains(words, strings.ToLower(name)) {
			return i + 1
		}
	}
	return 0
}
