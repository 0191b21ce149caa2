package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter returns each value that $name or ${name…} may have.
func (w *walker) parameter(exp *syntax.ParamExp) []field {
	if exp.Param == nil {
		return []field{unknown(substituted, w.substitutions(exp))}
	}
	name := exp.Param.Value
	switch {
	case exp.Length:
		return []field{number}
	case exp.Excl, exp.Slice != nil, len(exp.Modifiers) > 0:
		return []field{unknown("${"+name+"}", w.substitutions(exp).join(w.lookup(name)[0].from))}
	case exp.Repl != nil:
		return w.replace(name, exp.Repl)
	case exp.Exp == nil:
		return w.lookup(name)
	}
	operand := []field{{}}
	if exp.Exp.Word != nil {
		operand = w.expand(exp.Exp.Word, false)
	}
	switch exp.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return w.lookup(name)
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return operand
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		values := w.lookup(name)
		switch {
		case values[0].Text == "", name == "TMPDIR" && w.known(name) == nil:
			return operand
		case w.known(name) == nil:
			return slices.Concat(values, operand)
		}
		return values
	}
	return w.edit(name, func(text string) (string, bool) { return trim(text, exp.Exp.Op, operand[0].Word) })
}

func (w *walker) replace(name string, repl *syntax.Replace) []field {
	from, to := w.joined(repl.Orig), w.joined(repl.With)
	return w.edit(name, func(text string) (string, bool) {
		count := 1
		if repl.All {
			count = strings.Count(text, from.Text)
		}
		if from.State != Literal || to.State != Literal || from.Text == "" || hasGlob(from.Text) || !w.spend(count*len(to.Text)) {
			return "", false
		}
		return strings.Replace(text, from.Text, to.Text, count), true
	})
}

// edit applies change to each value of a parameter. A value it cannot work out becomes unknown.
func (w *walker) edit(name string, change func(string) (string, bool)) []field {
	values := slices.Clone(w.lookup(name))
	for i, value := range values {
		if text, ok := change(value.Text); ok && value.State != Unknown {
			values[i].Text = text
		} else {
			values[i] = unknown("${"+name+"}", value.from)
		}
	}
	return values
}

// trim works out the usual forms of ${name%pattern} and ${name#pattern}.
func trim(text string, op syntax.ParExpOperator, pattern Word) (string, bool) {
	suffix := op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix
	prefix := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	switch {
	case pattern.State == Unknown:
	case suffix && !hasGlob(pattern.Text):
		return strings.TrimSuffix(text, pattern.Text), true
	case prefix && !hasGlob(pattern.Text):
		return strings.TrimPrefix(text, pattern.Text), true
	case op == syntax.RemSmallSuffix && pattern.Text == ".*":
		return strings.TrimSuffix(text, path.Ext(text)), true
	case op == syntax.RemSmallSuffix && pattern.Text == "/*" && strings.Contains(text, "/"):
		return text[:strings.LastIndexByte(text, '/')], true
	case op == syntax.RemLargePrefix && pattern.Text == "*/":
		return text[strings.LastIndexByte(text, '/')+1:], true
	}
	return "", false
}
