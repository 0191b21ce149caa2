package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxValues bounds the values that branches can give one variable.
const maxValues = 32

// scope holds the variables that the command line itself has set.
type scope struct {
	vars      map[string]variable
	changes   []change // the previous value of each assignment, for undoing it
	arguments []field  // $1 and on; nil when unknown
	level     int      // how many inner shells enclose this point
}

type variable struct {
	values   []field // an array's items, or each value it may hold; nil when unknown
	level    int
	exported bool
	isSet    bool
}

type change struct {
	name  string
	value variable
}

func (s *scope) inherit(at Place) {
	s.vars = map[string]variable{}
	for _, v := range append([]Var{{"HOME", at.Home}, {"TMPDIR", at.Temp}}, at.Vars...) {
		if v.Value != "" {
			s.vars[v.Name] = variable{values: []field{literal(v.Value)}, exported: true, isSet: true}
		}
	}
}

func (s *scope) put(name string, v variable) {
	s.changes = append(s.changes, change{name, s.vars[name]})
	s.vars[name] = v
}

func (s *scope) set(name string, values []field) {
	s.put(name, variable{values: values, level: s.level, exported: s.vars[name].exported, isSet: true})
}

func (s *scope) export(name string) {
	v := s.vars[name]
	v.exported = true
	s.put(name, v)
}

// widen adds the values that a branch may have left in a variable.
func (s *scope) widen(name string, from variable) {
	if old := s.vars[name]; old.isSet && from.values != nil {
		merged := slices.Clone(old.values[:min(len(old.values), maxValues+1)])
		for _, value := range from.values[:min(len(from.values), maxValues+1)] {
			if !slices.Contains(merged, value) {
				merged = append(merged, value)
			}
		}
		from.values = merged
		if old.values == nil || len(merged) > maxValues {
			from.values = nil
		}
	}
	s.put(name, from)
}

func (s *scope) rollback(mark int) {
	for _, c := range slices.Backward(s.changes[mark:]) {
		s.vars[c.name] = c.value
	}
	s.changes = s.changes[:mark]
}

// known returns the values of a parameter, or nil.
func (w *walker) known(name string) []field {
	if v := w.vars[name]; v.isSet && (v.exported || v.level == w.level) {
		return v.values
	}
	switch name {
	case "$", "!", "?", "#", "RANDOM", "BASHPID", "PPID", "UID":
		return []field{number}
	case "PWD":
		return []field{{Word: w.dir}}
	case "@", "*":
		return w.arguments
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(w.arguments) {
		return w.arguments[n-1 : n]
	}
	return nil
}

// lookup returns the values of a parameter, or a stand-in that names it.
func (w *walker) lookup(name string) []field {
	values := w.known(name)
	if w.work > 0 && len(values) > 0 {
		for _, value := range values {
			w.spend(len(value.Text) + 1)
		}
		return values
	}
	return []field{unknown("${"+name+"}", Span{})}
}

func (w *walker) assign(a *syntax.Assign) {
	if a.Name == nil {
		return
	}
	defer w.markAssigned(w.next())
	name := a.Name.Value
	values := []field{literal("")}
	switch {
	case a.Array != nil:
		values = nil
		for _, elem := range a.Array.Elems {
			if elem.Value != nil {
				values = append(values, w.fields([]*syntax.Word{elem.Value})...)
			}
		}
	case a.Value != nil:
		values = w.expand(a.Value, false)
	}
	if a.Index != nil || a.Append && a.Array != nil {
		values = slices.Concat(w.lookup(name), values)
	} else if a.Append {
		values = w.concat(w.lookup(name), values)
	}
	for i, value := range values {
		// The name says more to a reader than a bare $(...) does.
		if value.Text == substituted {
			values[i].Text = "${" + name + "}"
		}
	}
	w.set(name, values)
	if len(values) > 0 {
		w.noteAssigned(name, values[0].Word)
	}
}

// noteAssigned lets Rewrite recognise a secret by its variable's name after it was expanded.
func (w *walker) noteAssigned(name string, value Word) {
	if value.State != Unknown && value.Text != "" {
		w.script.assigned = append(w.script.assigned, Var{name, value.Text})
	}
}

// markAssigned notes that the commands listed since from only set variables.
func (w *walker) markAssigned(from int) {
	for i := from; i < len(w.script.Commands); i++ {
		w.script.Commands[i].Assigned = true
	}
}

// setsEnvironment reports whether a command has the form `env $(…) PROGRAM`.
func setsEnvironment(args []*syntax.Word) bool {
	if len(args) < 3 || args[0].Lit() != "env" || len(args[1].Parts) != 1 || args[2].Lit() == "" {
		return false
	}
	_, substitutes := args[1].Parts[0].(*syntax.CmdSubst)
	return substitutes
}

func (w *walker) declare(decl *syntax.DeclClause) {
	exports := decl.Variant.Value == "export"
	for _, a := range decl.Args {
		switch {
		case a.Name == nil && a.Value != nil:
			from := w.next()
			option := w.joined(a.Value).Text
			w.markAssigned(from)
			exports = exports || strings.HasPrefix(option, "-") && strings.Contains(option, "x")
			continue
		case a.Name == nil:
			continue
		case !a.Naked:
			w.assign(a)
		}
		if exports {
			w.export(a.Name.Value)
		}
	}
}
