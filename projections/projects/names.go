package projects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/projections"
)

// folders is keyed by a name in lower case and the id of a project that has had it.
// It holds the least directory of that name that the project was seen in, or nothing.
var folders = projections.NewTable[string](name, "folder")

func noteName(w *projections.Writer, id, name, root string) {
	if root = strings.ReplaceAll(root, `\`, "/"); path.Base(root) != name {
		root = ""
	}
	key := projections.Key(strings.ToLower(name), id)
	if known, ok := folders.Get(w, key); !ok || root != "" && (known == "" || root < known) {
		folders.Put(w, key, root)
	}
}

// Name is a project's name for people, or its id if it has none. A name that several projects share
// is given with as much of its remote or directory as tells them apart: "acme/api".
func Name(r projections.Reader, id string) string {
	project, known := projects.Get(r, Canonical(r, id))
	if !known || project.Name == "" {
		return id
	}
	addresses := namesakes(r, project.Name)
	own := addresses[project.ID]
	if delete(addresses, project.ID); len(addresses) == 0 {
		return project.Name
	}
	for count := 2; count <= len(own); count++ {
		label, taken := lastParts(own, count), false
		for _, other := range addresses {
			taken = taken || strings.EqualFold(lastParts(other, count), label)
		}
		if !taken {
			return label
		}
	}
	const enoughOfID = 6
	return project.Name + "@" + project.ID[:min(enoughOfID, len(project.ID))]
}

// namesakes maps the id of each project with a name to the parts of its remote, or else of its directory.
func namesakes(r projections.Reader, name string) map[string][]string {
	addresses := map[string][]string{}
	prefix := projections.Key(strings.ToLower(name), "")
	for key, folder := range folders.Scan(r, prefix) {
		project, known := projects.Get(r, strings.TrimPrefix(key, prefix))
		if known && strings.EqualFold(project.Name, name) && Canonical(r, project.ID) == project.ID {
			parts := strings.Split(cmp.Or(project.Remote, folder), "/")
			addresses[project.ID] = slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "_git" })
		}
	}
	return addresses
}

func lastParts(parts []string, count int) string {
	return strings.Join(parts[max(0, len(parts)-count):], "/")
}

// Match lists the projects that text names: by what Name gives, by the plain name, by remote, or by the start of an id.
func Match(r projections.Reader, text string) []Project {
	const shortestID = 4
	return slices.DeleteFunc(All(r), func(p Project) bool {
		byID := len(text) >= shortestID && strings.HasPrefix(p.ID, text)
		return !byID && !strings.EqualFold(p.Name, text) && !strings.EqualFold(p.Remote, text) && !strings.EqualFold(Name(r, p.ID), text)
	})
}
