package floor

import (
	"slices"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// Redact masks the secrets in a script with mask, and those in its site with
// maskPath. A secret can overlap the very part of a word that a rule reads, so
// the masked record is judged again, and keeps the first verdict if they differ.
// A nil mask says that the script holds no secret.
func Redact(script *shell.Script, site *schema.Site, mask, maskPath func(string) string) {
	if site == nil {
		script.Rewrite(mask)
		return
	}
	paths := []*string{&site.Dir, &site.Project, &site.Home, &site.Temp, &site.Harness, &site.Branch}
	for i := range site.Targets {
		paths = append(paths, &site.Targets[i].Path)
	}
	for i := range site.Links {
		paths = append(paths, &site.Links[i].Path, &site.Links[i].Real)
	}
	for i := range site.Folders {
		paths = append(paths, &site.Folders[i])
	}
	for _, list := range [][]string{site.Worktrees, site.Absent, site.Hookless, site.DefaultBranches} {
		for i := range list {
			paths = append(paths, &list[i])
		}
	}
	if mask == nil && !slices.ContainsFunc(paths, func(path *string) bool { return maskPath(*path) != *path }) {
		return
	}
	before := Judge(script, site)
	script.Rewrite(mask)
	for _, path := range paths {
		*path = maskPath(*path)
	}
	if after := Judge(script, site); after.Rule != before.Rule || after.Verdict != before.Verdict {
		if before.Rule != "" {
			before.Evidence = "This action breaks the rule, in a part that is masked because it holds a secret."
		}
		site.Ruling = &before
	}
}
