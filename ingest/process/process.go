// Package process starts programs apart from their parent, finds what they have started in turn, and ends all of it.
//
// Ending a process group is not enough, because an agent's tools and a project's test runners often leave their group.
// So a tree is found by following parents through the system's list of processes.
package process

import "slices"

// ExitNotStarted is the exit code that a shell gives for a program that cannot be run.
const ExitNotStarted = 127

// Process is one living process.
type Process struct{ PID, Parent, Group int }

// Table is the system's living processes at one moment.
type Table []Process

// Has reports whether a process was alive.
func (t Table) Has(pid int) bool {
	return slices.ContainsFunc(t, func(p Process) bool { return p.PID == pid })
}

// Descendants lists the processes below root and, if root leads a process group, the rest of that group.
func (t Table) Descendants(root int) []int {
	tree := []int{root}
	for grown := true; grown; {
		grown = false
		for _, p := range t {
			belongs := p.Group == root || slices.Contains(tree, p.Parent)
			if belongs && !slices.Contains(tree, p.PID) {
				tree, grown = append(tree, p.PID), true
			}
		}
	}
	return tree[1:]
}

// Ancestors lists the parent of a process, then that one's parent, and so on. It leaves out the system's first process.
func (t Table) Ancestors(pid int) []int {
	var ancestors []int
	for {
		i := slices.IndexFunc(t, func(p Process) bool { return p.PID == pid })
		if i < 0 || t[i].Parent <= 1 || slices.Contains(ancestors, t[i].Parent) {
			return ancestors
		}
		pid = t[i].Parent
		ancestors = append(ancestors, pid)
	}
}
