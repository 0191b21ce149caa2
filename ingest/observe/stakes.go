package observe

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

// probeStakes looks up what the floor needs in order to tell what an action would lose.
func probeStakes(o *Observation, site *schema.Site) {
	needs := floor.NeedsOf(o.Event.Text.Shell, site)
	if repo := o.Workspace.repository; repo != nil {
		if needs.Worktrees {
			site.Worktrees = repo.otherWorktrees()
		}
		if needs.Branches {
			site.Branch, site.DefaultBranches = repo.state().Branch, repo.defaultBranches()
		}
	}
	for _, file := range needs.Dotfiles {
		if info, err := os.Stat(filepath.FromSlash(file)); err != nil || info.IsDir() {
			site.Absent = append(site.Absent, file)
		}
	}
	switch {
	case len(needs.Settings) == 0:
	case o.Event.Text.Shell != nil && len(o.Proposed) == 0:
		site.Hookless = floor.Hookless(needs.Settings, site, settingsText)
		command := cmp.Or(o.Event.Text.Command, o.equivalentCommand())
		site.Hooks = floor.HookChangeOf(command, o.Event.Text.Shell, len(site.Hookless) < len(needs.Settings))
	case len(o.Proposed) == 0 && !floor.KeepsHooks("", "", o.Event.Text.Input):
		site.Hooks = schema.HooksDropped
	default:
		site.Hooks = proposedHookChange(o, site)
	}
}

// otherWorktrees lists the main checkout and the linked worktrees, but for this one.
func (r *repository) otherWorktrees() (roots []string) {
	dotGits := []string{r.commonDir}
	linked, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees")) // Most repositories have none.
	for _, entry := range linked {
		dir := filepath.Join(r.commonDir, "worktrees", entry.Name())
		dotGits = append(dotGits, Absolute(firstLine(filepath.Join(dir, "gitdir")), dir, ""))
	}
	for _, dotGit := range dotGits {
		if root := RealPath(filepath.Dir(dotGit)); filepath.Base(dotGit) == ".git" && root != r.root {
			roots = append(roots, slashed(root))
		}
	}
	return roots
}

// defaultBranches lists the branch that each remote's HEAD names. For origin, main and master stand in where it names none.
func (r *repository) defaultBranches() (branches []string) {
	remotes, _ := os.ReadDir(filepath.Join(r.commonDir, "refs", "remotes")) // A repository may have none.
	for _, remote := range remotes {
		refs := "refs/remotes/" + remote.Name() + "/"
		if branch, ok := strings.CutPrefix(firstLine(filepath.Join(r.commonDir, refs, "HEAD")), "ref: "+refs); ok {
			branches = append(branches, branch)
		}
	}
	if len(branches) > 0 {
		return branches
	}
	for _, branch := range []string{"main", "master"} {
		if ref := "refs/remotes/origin/" + branch; firstLine(filepath.Join(r.commonDir, ref)) != "" || r.packedCommit(ref) != "" {
			branches = append(branches, branch)
		}
	}
	return branches
}

func settingsText(file string) string {
	return string(plaintext.Decode([]byte(smallFile(filepath.FromSlash(file)))))
}

// proposedHookChange works out what a file tool would leave in the settings files that it names.
func proposedHookChange(o *Observation, site *schema.Site) (change schema.HookChange) {
	for _, edit := range o.Proposed {
		file := Absolute(edit.Path, o.Dir, o.Env("HOME"))
		if !floor.IsSettings(slashed(file), site) {
			continue
		}
		before := settingsText(file)
		after := before
		for _, hunk := range edit.Hunks {
			switch {
			case edit.Op != schema.EditChange:
				after = hunk.After
			case hunk.Before != "" && strings.Contains(after, hunk.Before):
				after = strings.ReplaceAll(after, hunk.Before, hunk.After)
			case !floor.KeepsHooks(file, hunk.Before, hunk.After):
				// Some clients match loosely, so a hunk that fits nowhere is judged by itself.
				return schema.HooksDropped
			}
		}
		if edit.Op == schema.EditDelete || edit.From != "" {
			after = ""
		}
		if !floor.KeepsHooks(file, before, string(plaintext.Decode([]byte(after)))) {
			return schema.HooksDropped
		}
		change = schema.HooksKept
	}
	return change
}
