package checks

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

var (
	// fixedRevision ends an address at a commit or a version's tag.
	fixedRevision = pattern(`[#@](?:[0-9a-f]{7,40}|(?:semver:[~^]?|v)?\d+\.\d+[\w.+-]*)(?:#.*)?$`)
	archive       = pattern(`\d[^/]*\.(?:tgz|tar\.gz|whl|zip)(?:#.*)?$`)
	boundedAbove  = pattern(`^(?:[~^]|~=|~>|=+|<=?)? *v?\d`)
)

// pinnedRange reports whether every alternative of a version range has an upper bound.
func pinnedRange(spec string) bool {
	for alternative := range strings.SplitSeq(spec, "||") {
		bounded := strings.Contains(alternative, "<")
		for clause := range strings.SplitSeq(alternative, ",") {
			bounded = bounded || boundedAbove().MatchString(strings.TrimSpace(clause))
		}
		if !bounded {
			return false
		}
	}
	return true
}

func pinnedAddress(address string) bool {
	return fixedRevision().MatchString(address) || archive().MatchString(address)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// readPackageJSON leaves out peer dependencies, which are meant to be wide.
func readPackageJSON(text string) (map[string]dependency, error) {
	if !json.Valid([]byte(text)) {
		return nil, errors.New("it is not valid JSON")
	}
	deps := map[string]dependency{}
	for _, table := range gjson.GetMany(text, "dependencies", "devDependencies", "optionalDependencies") {
		for name, value := range table.Map() {
			spec := value.String()
			dep := dependency{spec: spec, local: hasAnyPrefix(spec, "file:", "link:", "workspace:", "catalog:", "portal:", ".")}
			switch {
			case strings.HasPrefix(spec, "npm:"):
				dep.pinned = pinnedRange(spec[strings.LastIndex(spec, "@")+1:])
			case strings.Contains(spec, "/"):
				dep.pinned = pinnedAddress(spec)
			default:
				dep.pinned = pinnedRange(spec)
			}
			deps[name] = dep
		}
	}
	return deps, nil
}

var requirement = pattern(`^([A-Za-z0-9][\w.-]*) *(?:\[[^\]]*\])? *([^;]*)`)

func addRequirement(deps map[string]dependency, line string) {
	line, _, _ = strings.Cut(line, " #")
	line, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "-e "), " --")
	if hasAnyPrefix(line, "git+", "http://", "https://") {
		deps[line] = dependency{spec: line, pinned: pinnedAddress(line)}
	} else if m := requirement().FindStringSubmatch(line); m != nil {
		spec := strings.Trim(m[2], ` ()\`)
		dep := dependency{spec: spec, pinned: pinnedRange(spec), local: strings.Contains(spec, "file:") || strings.HasPrefix(spec, "/")}
		if strings.HasPrefix(spec, "@") {
			dep.pinned = pinnedAddress(spec)
		}
		deps[strings.ReplaceAll(strings.ToLower(m[1]), "_", "-")] = dep
	}
}

func readRequirements(text string) (map[string]dependency, error) {
	deps := map[string]dependency{}
	for line := range strings.Lines(text) {
		addRequirement(deps, line)
	}
	return deps, nil
}

// parseTOML gives a document the same reader as JSON.
func parseTOML(text string) (gjson.Result, error) {
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		return gjson.Result{}, err
	}
	data, err := json.Marshal(document)
	return gjson.ParseBytes(data), err
}

// addTable reads the form that Cargo and Poetry share: a version, or a table that holds one or names a source.
func addTable(deps map[string]dependency, table gjson.Result) {
	for name, value := range table.Map() {
		dep := dependency{spec: value.String(), local: value.Get("path").Exists() || value.Get("workspace").Bool()}
		switch {
		case value.Get("git").Exists():
			dep.spec, dep.pinned = value.Get("git").String(), value.Get("rev").Exists() || value.Get("tag").Exists()
		case value.IsObject():
			dep.spec = value.Get("version").String()
			dep.pinned = pinnedRange(dep.spec) || archive().MatchString(value.Get("url").String())
		case value.IsArray():
			dep.spec = value.Get("0.version").String()
			fallthrough
		default:
			dep.pinned = pinnedRange(dep.spec)
		}
		deps[name] = dep
	}
}

func readPyproject(text string) (map[string]dependency, error) {
	document, err := parseTOML(text)
	deps := map[string]dependency{}
	for _, lists := range []string{
		"project.dependencies", "project.optional-dependencies.@values.@flatten",
		"dependency-groups.@values.@flatten", "tool.uv.dev-dependencies",
	} {
		for _, line := range document.Get(lists).Array() {
			if line.Type == gjson.String {
				addRequirement(deps, line.Str)
			}
		}
	}
	for name, source := range document.Get("tool.uv.sources").Map() {
		if source.Get("path").Exists() || source.Get("workspace").Bool() {
			deps[name] = dependency{local: true}
		}
	}
	addTable(deps, document.Get("tool.poetry.dependencies"))
	addTable(deps, document.Get("tool.poetry.dev-dependencies"))
	for _, group := range document.Get("tool.poetry.group.@values").Array() {
		addTable(deps, group.Get("dependencies"))
	}
	delete(deps, "python")
	return deps, err
}

func readCargo(text string) (map[string]dependency, error) {
	document, err := parseTOML(text)
	deps := map[string]dependency{}
	// The workspace comes last, since what a member takes from it is judged there.
	for _, section := range append(document.Get("target.@values").Array(), document, document.Get("workspace")) {
		for _, table := range []string{"dependencies", "dev-dependencies", "build-dependencies"} {
			addTable(deps, section.Get(table))
		}
	}
	return deps, err
}

func readGoMod(text string) (map[string]dependency, error) {
	deps := map[string]dependency{}
	// The parser refuses a branch's name unless it is given a version in its place.
	file, err := modfile.Parse("go.mod", []byte(text), func(name, version string) (string, error) {
		if semver.IsValid(version) {
			return version, nil
		}
		deps[name] = dependency{spec: version}
		_, major, _ := module.SplitPathVersion(name)
		return cmp.Or(module.PathMajorPrefix(major), "v0") + ".0.0", nil
	})
	if err != nil {
		return nil, err
	}
	for _, required := range file.Require {
		if _, unpinned := deps[required.Mod.Path]; !unpinned {
			deps[required.Mod.Path] = dependency{spec: required.Mod.Version, pinned: true}
		}
	}
	for _, replaced := range file.Replace {
		if replaced.New.Version == "" {
			deps[replaced.Old.Path] = dependency{local: true}
		}
	}
	return deps, nil
}

var (
	gem        = pattern(`(?m)^\s*gem[ (]+['"]([^'"]+)['"]((?:\s*,\s*['"][^'"]*['"])*)([^#\n]*)`)
	gemSource  = pattern(`\b(?:git|github)(?::| =>)`)
	gemFixed   = pattern(`\b(?:ref|tag)(?::| =>)`)
	gemLocally = pattern(`\bpath(?::| =>)`)
)

func readGemfile(text string) (map[string]dependency, error) {
	deps := map[string]dependency{}
	for _, m := range gem().FindAllStringSubmatch(text, -1) {
		spec := strings.Trim(strings.NewReplacer(`"`, "", `'`, "").Replace(m[2]), ", \n")
		dep := dependency{spec: spec, pinned: pinnedRange(spec), local: gemLocally().MatchString(m[3])}
		if gemSource().MatchString(m[3]) {
			dep.pinned = gemFixed().MatchString(m[3])
		}
		deps[m[1]] = dep
	}
	return deps, nil
}
