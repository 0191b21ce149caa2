package blame

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/schema"
)

// Commit is one commit that was asked about.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`

	authored, committed schema.Time
	parents             []string
	body                string
}

// revision is a commit or a range of them, taken as one change.
type revision struct {
	// commits has the newest first. base is what they changed, and is empty before a repository's first commit.
	commits   []Commit
	base, tip string
}

// readRevision resolves REV, A..B or A...B. Like a pull request, a range is measured from where its two ends parted.
func readRevision(ctx context.Context, root, named string) (r revision, err error) {
	from, to, isRange := strings.Cut(strings.Replace(named, "...", "..", 1), "..")
	if !isRange {
		to = named
	}
	if r.tip, err = resolve(ctx, root, to); err != nil {
		return r, err
	}
	which := []string{"-1", r.tip}
	if isRange {
		if from, err = resolve(ctx, root, from); err != nil {
			return r, err
		}
		out, err := git.Run(ctx, root, "merge-base", from, r.tip)
		if err != nil {
			return r, fmt.Errorf("the two ends of %s have no commit in common", named)
		}
		r.base, which = strings.TrimSpace(string(out)), []string{from + ".." + r.tip}
	}
	if r.commits, err = readCommits(ctx, root, which...); err != nil {
		return r, err
	}
	if len(r.commits) == 0 {
		return r, fmt.Errorf("the range %s holds no commit: the older end comes first, as in main..HEAD", named)
	}
	if parents := r.commits[0].parents; !isRange && len(parents) > 0 {
		r.base = parents[0]
		if len(parents) > 1 {
			// A merge stands for the commits that it brought in.
			r.commits, err = readCommits(ctx, root, r.base+".."+r.tip)
		}
	}
	return r, err
}

func resolve(ctx context.Context, root, name string) (string, error) {
	if name == "" {
		name = "HEAD"
	}
	out, err := git.Run(ctx, root, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if hash := strings.TrimSpace(string(out)); err == nil && isHash(hash) {
		return hash, nil
	}
	return "", fmt.Errorf("git knows no commit %q in %s", name, root)
}

func readCommits(ctx context.Context, root string, which ...string) (commits []Commit, err error) {
	args := append([]string{"log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%at%n%ct%n%P%n%s%n%b"}, which...)
	out, err := git.Run(ctx, root, append(args, "--")...)
	if err != nil {
		return nil, fmt.Errorf("list the commits: %w", err)
	}
	for record := range strings.SplitSeq(string(out), "\x00") {
		if fields := strings.SplitN(record, "\n", 6); len(fields) == 6 {
			commits = append(commits, Commit{
				Hash: fields[0], authored: unixTime(fields[1]), committed: unixTime(fields[2]),
				parents: strings.Fields(fields[3]), Subject: fields[4], body: fields[5],
			})
		}
	}
	return commits, nil
}

func unixTime(seconds string) schema.Time {
	number, _ := strconv.ParseInt(seconds, 10, 64)
	return schema.At(time.Unix(number, 0))
}

// fileChange is what a revision did to one file. A name is empty on the side where the file does not exist.
type fileChange struct {
	oldName, newName string
	old, now         []string
	// added and removed are indexes into now and old.
	added, removed []int
}

// changes reads every changed text file whole, before and after. A change of white space alone is no change.
func (r *revision) changes(ctx context.Context, root string) ([]fileChange, error) {
	args := []string{
		"diff-tree", "-r", "-p", "-M", "-w", "--unified=100000", "--no-commit-id", "--no-ext-diff", "--no-textconv", "--ignore-submodules",
	}
	if r.base == "" {
		args = append(args, "--root", r.tip)
	} else {
		args = append(args, r.base, r.tip)
	}
	out, err := git.Run(ctx, root, args...)
	if err != nil {
		return nil, fmt.Errorf("read the changes: %w", err)
	}
	var files []fileChange
	inHeader := false
	for _, line := range splitLines(string(out)) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			files, inHeader = append(files, fileChange{}), true
		case len(files) == 0:
		case strings.HasPrefix(line, "@@"):
			inHeader = false
		case inHeader:
			files[len(files)-1].readHeader(line)
		default:
			files[len(files)-1].readLine(line)
		}
	}
	return files, nil
}

func (f *fileChange) readHeader(line string) {
	mark, name, _ := strings.Cut(strings.TrimSuffix(line, "\t"), " ")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if old, found := strings.CutPrefix(name, "a/"); found && mark == "---" {
		f.oldName = old
	}
	if now, found := strings.CutPrefix(name, "b/"); found && mark == "+++" {
		f.newName = now
	}
}

func (f *fileChange) readLine(line string) {
	// Git can be set to leave out the space before an empty line.
	mark, text := byte(' '), ""
	if line != "" {
		mark, text = line[0], strings.TrimPrefix(line[1:], "\ufeff")
	}
	switch mark {
	case '+':
		f.added, f.now = append(f.added, len(f.now)), append(f.now, text)
	case '-':
		f.removed, f.old = append(f.removed, len(f.old)), append(f.old, text)
	case ' ':
		f.old, f.now = append(f.old, text), append(f.now, text)
	}
}
