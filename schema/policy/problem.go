package policy

import (
	"errors"
	"fmt"
)

// Problem is a fault in a policy file. Line and Column count from 1, and are 0 when the fault is
// in the file as a whole.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

// Error gives the problem in the form that editors and terminals link.
func (p Problem) Error() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", p.Path, p.Line, p.Column, p.Message)
}

// JoinProblems makes one error of problems, a line each, or nil if there are none.
func JoinProblems(problems []Problem) error {
	var all []error
	for _, problem := range problems {
		all = append(all, problem)
	}
	return errors.Join(all...)
}
