package blame

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harness/harness/projections/authorship"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/schema/shell"
)

// kinship says whether work recorded in some worktree can be this repository's.
type kinship int

const (
	unrelated kinship = iota
	// possible is a directory that is gone or on another machine, so that nothing says which repository it held.
	possible
	sameProject
)

type place struct{ project, worktree string }

func (b *Blamer) kinshipOf(project, worktree string) kinship {
	kin, known := b.kinships[place{project, worktree}]
	if !known {
		kin = b.findKinship(project, worktree)
		b.kinships[place{project, worktree}] = kin
	}
	return kin
}

func (b *Blamer) findKinship(project, worktree string) kinship {
	there, _ := projects.GetWorktree(b.Views, worktree)
	here := b.Workspace
	sameRoot := there.RootCommit != "" && there.RootCommit == here.Checkout.RootCommit
	if sameRoot || worktree == here.Worktree || slices.Contains(b.projectIDs, project) {
		return sameProject
	}
	if there.Origin == b.Origin && there.Root != "" {
		// A session may have been started in a folder that holds this repository.
		if _, err := os.Stat(there.Root); err == nil && !within(here.Root, there.Root) {
			return unrelated
		}
	}
	if there.RootCommit != "" && here.Checkout.RootCommit != "" {
		return unrelated
	}
	return possible
}

func within(dir, parent string) bool {
	relative, err := filepath.Rel(parent, dir)
	return err == nil && filepath.IsLocal(relative)
}

// fullPath is where a file was when it was edited.
func (b *Blamer) fullPath(file authorship.File) string {
	if shell.IsAbs(file.Path) {
		return file.Path
	}
	worktree, _ := projects.GetWorktree(b.Views, file.Worktree)
	return path.Join(filepath.ToSlash(worktree.Root), file.Path)
}

// search gathers the edits that may have written one file.
type search struct {
	*Blamer
	*question
	tried map[authorship.File]bool
	named map[string]bool
	edits []*edit
}

// addNamed adds the edits made under one of the file's names, in any worktree.
func (s *search) addNamed(name string) {
	if name == "" || s.named[name] {
		return
	}
	s.named[name] = true
	for _, file := range authorship.FilesNamed(s.Views, path.Base(name)) {
		if !strings.HasSuffix("/"+file.Path, "/"+name) && !strings.HasSuffix(name, "/"+file.Path) {
			continue
		}
		full, kin := s.fullPath(file), s.kinshipOf(file.Project, file.Worktree)
		switch {
		case full == path.Join(filepath.ToSlash(s.Workspace.Root), name), kin == sameProject && file.Path == name:
			s.add(s.editsOf(file))
		case kin != unrelated && strings.HasSuffix("/"+full, "/"+name):
			s.addIfAlike(file, file.Path == name)
		}
	}
}

// addByContent adds the edits of other files that hold lines which nothing accounts for yet. It reports whether it found any.
func (s *search) addByContent(unexplained []int) bool {
	const mostLines, mostFiles = 1000, 24
	slices.SortStableFunc(unexplained, func(x, y int) int { return cmp.Compare(s.file.prints[y].Len(), s.file.prints[x].Len()) })
	weights := map[authorship.File]int{}
	for _, line := range unexplained[:min(len(unexplained), mostLines)] {
		if s.file.prints[line].Len() < authorship.SampledBytes {
			break
		}
		for _, file := range authorship.FilesWith(s.Views, s.file.prints[line]) {
			if !s.tried[file] && s.kinshipOf(file.Project, file.Worktree) != unrelated {
				weights[file] += s.file.weight(line)
			}
		}
	}
	likeliest := slices.SortedFunc(maps.Keys(weights), func(x, y authorship.File) int {
		return cmp.Or(cmp.Compare(weights[y], weights[x]), cmp.Compare(x.Path, y.Path), cmp.Compare(x.Worktree, y.Worktree))
	})
	had := len(s.edits)
	for _, file := range likeliest[:min(len(likeliest), mostFiles)] {
		s.addIfAlike(file, false)
	}
	return len(s.edits) > had
}

// addIfAlike adds the edits of a file that may be this one, moved or in another clone. If it is not, text may still have come from it.
func (s *search) addIfAlike(file authorship.File, sameName bool) {
	edits := s.editsOf(file)
	ours := s.kinshipOf(file.Project, file.Worktree) == sameProject
	alike := func(e *edit) bool {
		found := align(s.file, e.lines(s.shown), hints{})
		return found.resembles(sameName || ours)
	}
	if (sameName || !s.stillExists(file)) && slices.ContainsFunc(edits, alike) {
		s.add(edits)
		if ours {
			s.addNamed(file.Path)
		}
		return
	}
	for _, e := range edits {
		e.elsewhere = true
	}
	s.edits = append(s.edits, edits...)
}

func (s *search) stillExists(file authorship.File) bool {
	if shell.IsAbs(file.Path) {
		return false
	}
	_, err := os.Lstat(filepath.Join(s.Workspace.Root, filepath.FromSlash(file.Path)))
	return err == nil
}

func (s *search) add(edits []*edit) {
	s.edits = append(s.edits, edits...)
	for _, e := range edits {
		s.addNamed(e.From)
	}
}

// editsOf reads a file's edits, the first time that it is asked.
func (s *search) editsOf(file authorship.File) (edits []*edit) {
	if s.tried[file] {
		return nil
	}
	s.tried[file] = true
	for _, stored := range authorship.Edits(s.Views, file) {
		if s.tooLate(&stored) || s.erased(stored.Event.Origin, stored.Session) {
			continue
		}
		if stored.Rest != "" {
			if whole, err := s.LongText(stored.Session, stored.Rest); err == nil {
				stored.Lines = authorship.LinesOf(string(whole))
			}
		}
		edits = append(edits, &edit{Edit: stored, file: file})
	}
	return edits
}

// tooLate reports whether an edit followed the commits that are asked about.
// One that was made on top of their parent came before them, whatever the two clocks say.
func (q *question) tooLate(e *authorship.Edit) bool {
	return q.until != 0 && e.Time > q.until && !e.Undated && !slices.Contains(q.parents, e.Head)
}

func (b *Blamer) erased(origin, session string) bool {
	erased, known := b.erasures[origin+session]
	if !known {
		erased = authorship.Erased(b.Views, origin, session)
		b.erasures[origin+session] = erased
	}
	return erased
}
