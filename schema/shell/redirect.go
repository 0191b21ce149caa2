package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirects returns the files that a statement names and the >(…) it writes
// to, and points w.stdin at whatever the statement reads.
func (w *walker) redirects(redirs []*syntax.Redirect) (files []Redirect, sinks []*syntax.ProcSubst) {
	for _, r := range redirs {
		op := Write
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			w.stdin = w.heredoc(r)
			continue
		case syntax.WordHdoc:
			text := w.joined(r.Word)
			w.stdin = stream{from: text.from, text: text.Text}
			continue
		case syntax.DplIn:
			continue
		case syntax.DplOut:
			if strings.Trim(r.Word.Lit(), "0123456789-") == "" {
				continue
			}
		case syntax.AppOut, syntax.AppAll:
			op = Append
		case syntax.RdrIn:
			op = Read
		}
		if sink := outputSubstitution(r.Word); sink != nil {
			sinks = append(sinks, sink)
			continue
		}
		for _, target := range w.fields([]*syntax.Word{r.Word}) {
			if op == Read {
				w.stdin = stream{from: target.from, text: target.data}
				if target.Text == pipeFile {
					w.stdin.paths = w.substituted
				}
			}
			if target.Text != "/dev/null" && target.Text != pipeFile {
				files = append(files, Redirect{op, clip(target.Word)})
			}
		}
	}
	return files, sinks
}

func outputSubstitution(word *syntax.Word) *syntax.ProcSubst {
	if len(word.Parts) == 1 {
		if subst, ok := word.Parts[0].(*syntax.ProcSubst); ok && subst.Op == syntax.CmdOut {
			return subst
		}
	}
	return nil
}

func (w *walker) heredoc(r *syntax.Redirect) stream {
	if r.Hdoc == nil {
		return stream{}
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return stream{text: r.Hdoc.Lit()}
	}
	body := w.joined(&syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: r.Hdoc.Parts}}})
	return stream{from: body.from, text: body.Text}
}
