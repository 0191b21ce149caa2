package gate

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"time"

	"github.com/harness/harness/ingest/gate/checks"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

const verdictFile = "90-verdict.txt"

// evidence describes the newest verdict, so that an old PASS cannot outvote a later FAIL.
func (c *changes) evidence(dir string) *schema.Evidence {
	found := new(schema.Evidence)
	if !filepath.IsLocal(dir) {
		return found
	}
	var written time.Time
	runs, _ := os.ReadDir(c.path(dir))
	for _, run := range runs {
		file := path.Join(filepath.ToSlash(dir), run.Name(), verdictFile)
		if info, err := os.Stat(c.path(file)); err == nil && !info.ModTime().Before(written) {
			found.Path, written = file, info.ModTime()
		}
	}
	if found.Path == "" {
		return found
	}
	verdict := checks.Read(string(c.worktree), found.Path)
	found.Written = schema.At(written)
	saysPass := regexp.MustCompile(`\bPASS(?:ED)?\b`).MatchString(verdict)
	saysFail := regexp.MustCompile(`\bFAIL(?:ED)?\b|(?i:\bnot) PASS`).MatchString(verdict)
	found.Pass = saysPass && !saysFail
	for _, file := range c.files {
		if !policy.Under(file, []string{dir}) && c.modified(file).After(written) {
			found.Outdated = file
			break
		}
	}
	return found
}

// modified dates a deletion by its directory, unless that is the root, which changes for many reasons.
func (c *changes) modified(file string) time.Time {
	for ; file != "."; file = path.Dir(file) {
		if info, err := os.Lstat(c.path(file)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}
