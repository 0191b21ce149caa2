package capsule

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// Match says how a workspace relates to a capsule's.
type Match string

// The matches, the closest first.
const (
	// Exact is the same repository, at the same path, on the same machine.
	Exact Match = "exact"
	// SamePath is the same repository at the same path on another machine.
	SamePath Match = "same-path"
	SameRepo Match = "same-repo"
	None     Match = "none"
)

// Comparison is how things stand here, against a capsule.
type Comparison struct {
	Match Match `json:"workspace_match"`
	Drift Drift `json:"drift"`
	// Stale gives each reason why the capsule is out of date; none if it is fresh.
	Stale []string `json:"stale"`
	// MissingEvidence names the events that the capsule cites and this log lacks.
	MissingEvidence []string `json:"missing_evidence"`
}

// Drift is what has changed since a capsule was made.
type Drift struct {
	// Commits counts those made since, and Behind those of the capsule's that HEAD lacks.
	Commits int `json:"commits"`
	Behind  int `json:"commits_behind"`
	// Files are the first of the FilesChanged.
	FilesChanged int      `json:"files_changed"`
	Files        []string `json:"files"`
	// MemoriesCompared is false where the capsule's origin is not known, since its memories never came here.
	MemoriesCompared bool       `json:"memories_compared"`
	MemoriesAdded    int        `json:"memories_added"`
	MemoriesRevised  int        `json:"memories_revised"`
	MemoriesExpired  int        `json:"memories_expired"`
	Jaccard          policy.PPM `json:"memory_jaccard"`
}

// Compare measures the capsule, which was read from the given file, against this machine and worktree.
func (c *Capsule) Compare(ctx context.Context, here *Here, file string) Comparison {
	result := Comparison{Match: c.match(here), Drift: Drift{Files: []string{}}, Stale: []string{}, MissingEvidence: c.missingEvidence(ctx, here)}
	if result.Match == None {
		result.Stale = append(result.Stale, "it was made for another project")
		return result
	}
	drift, limit := &result.Drift, here.Policy.Capsule.Drift
	if here.Workspace.IsRepository() {
		if problem := drift.measureGit(ctx, c, here, file); problem != "" {
			result.Stale = append(result.Stale, problem)
		}
	}
	if _, drift.MemoriesCompared = projects.GetOrigin(here.Views, c.Made.Origin); drift.MemoriesCompared {
		drift.measureMemories(c.Body.Memories, here)
	}
	for _, measure := range []struct {
		what        string
		count, most int
	}{
		{"commits made since", drift.Commits, limit.MaxCommits},
		{"commits of the capsule that are not checked out", drift.Behind, limit.MaxCommits},
		{"files changed", drift.FilesChanged, limit.MaxFilesChanged},
		{"memories added", drift.MemoriesAdded, limit.MaxMemoriesAdded},
		{"memories revised", drift.MemoriesRevised, limit.MaxMemoriesRevised},
		{"memories expired", drift.MemoriesExpired, limit.MaxMemoriesExpired},
	} {
		if measure.count > measure.most {
			result.Stale = append(result.Stale, fmt.Sprintf("%s: %d", measure.what, measure.count))
		}
	}
	if drift.Jaccard > limit.MaxJaccardPPM {
		result.Stale = append(result.Stale, fmt.Sprintf("the set of memories differs by %d%%", drift.Jaccard*100/policy.Million))
	}
	return result
}

func (c *Capsule) match(here *Here) Match {
	made, ws := &c.Body.Workspace, here.Workspace
	sameRepo := slices.Contains(projects.IDs(here.Views, ws.Project), made.Project) || made.RootCommit != "" && made.RootCommit == ws.Checkout.RootCommit
	samePath := c.Made.Root == rootID(ws)
	switch {
	// A repository's first commit changes its identity.
	case !sameRepo && (!samePath || made.RootCommit != ""):
		return None
	case !samePath:
		return SameRepo
	case c.Made.Origin != here.Log.Origin():
		return SamePath
	}
	return Exact
}

func (c *Capsule) missingEvidence(ctx context.Context, here *Here) []string {
	const mostLookedUp = 1000
	missing, seen := []string{}, map[schema.Ref]bool{}
	for _, section := range c.Body.Sections {
		for _, name := range section.Evidence {
			ref, err := schema.ParseRef(name)
			if err != nil || !isHex(ref.Origin) || seen[ref] || len(seen) == mostLookedUp {
				continue
			}
			if seen[ref] = true; !here.Holds(ctx, ref) {
				missing = append(missing, ref.String())
			}
		}
	}
	return missing
}

// measureGit says why, if the worktree cannot be compared.
func (d *Drift) measureGit(ctx context.Context, c *Capsule, here *Here, file string) (problem string) {
	const filesListed = 20
	made, root := &c.Body.Workspace, here.Workspace.Root
	if made.Head != "" && !isHex(made.Head) {
		return "it names no valid commit"
	}
	var err error
	if git := here.Workspace.Git(); git != nil && git.Head != made.Head {
		if d.Commits, d.Behind, err = commitsApart(ctx, root, made.Head, git.Head); err != nil {
			return "its commit is not in this repository: fetch it"
		}
	}
	paths, err := differing(ctx, root, made.Head)
	if err != nil {
		return "the worktree could not be compared: " + schema.OneLine(err.Error(), itemChars)
	}
	changed := map[string]bool{}
	for _, path := range paths {
		// Past the end of a list that was cut short, nothing is known.
		changed[path] = made.More <= 0 || len(made.Uncommitted) == 0 || path < made.Uncommitted[len(made.Uncommitted)-1].Path
	}
	for _, then := range made.Uncommitted[:min(len(made.Uncommitted), maxUncommitted)] {
		changed[then.Path] = contentOf(root, then.Path) != then.Content
	}
	maps.DeleteFunc(changed, func(path string, differs bool) bool {
		return !differs || path == c.Made.File || path == relative(here.Workspace, file)
	})
	d.FilesChanged = len(changed)
	d.Files = append(d.Files, slices.Sorted(maps.Keys(changed))[:min(len(changed), filesListed)]...)
	return ""
}

func (d *Drift) measureMemories(marks []string, here *Here) {
	then := map[string]bool{}
	for _, mark := range marks {
		then[mark] = true
	}
	kept := 0
	for entry := range memory.All(here.Views, here.viewer(), "") {
		switch was := then[markOf(&entry)]; {
		case !travels(&entry):
		case entry.State == memory.Active && was:
			kept++
		case entry.State == memory.Active:
			d.MemoriesAdded++
		case entry.State == memory.Expired && was:
			d.MemoriesExpired++
		case was && (entry.State == memory.Superseded || entry.State == memory.Forgotten):
			d.MemoriesRevised++
		}
	}
	if union := len(then) + d.MemoriesAdded; union > 0 {
		d.Jaccard = policy.PPM(int64(union-kept) * policy.Million / int64(union))
	}
}
