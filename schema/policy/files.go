package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/schema/plaintext"
)

// Names within a layer's directory, which for a project is Dir and for the machine its home.
const (
	Dir        = ".harness"
	ConfigName = "config.json"
	RulesDir   = "rules"
)

// MaxFileBytes bounds one policy file.
const MaxFileBytes = 256 << 10

// File is one policy file, parsed. Comments, spacing and encoding leave no trace in it.
type File struct {
	Layer Layer `json:"layer"`
	// Name is ConfigName or "rules/NAME.md".
	Name string `json:"name"`
	// Hash identifies what the file said.
	Hash string `json:"hash"`
	// Settings are a config file's well-formed keys, sorted.
	Settings []Setting `json:"settings,omitempty"`
	// Rule is nil for a config file and for a malformed rule.
	Rule     *Rule     `json:"rule,omitempty"`
	Disabled bool      `json:"disabled,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
}

// Setting is one dotted key and its value as JSON.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Path names the file for people. It is the same on every machine, wherever the home is.
func (f File) Path() string {
	if f.Layer == Machine {
		return "~/" + Dir + "/" + f.Name
	}
	return Dir + "/" + f.Name
}

// Among reports whether paths name the file, or a directory above it with a final "/". No paths name every file.
func (f File) Among(paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool {
		return path == f.Path() || strings.HasSuffix(path, "/") && strings.HasPrefix(f.Path(), path)
	})
}

// Unreadable stands for a policy file that exists and could not be read.
func Unreadable(layer Layer, name, cause string) File {
	f := File{Layer: layer, Name: name}
	f.fault(0, 0, cause)
	return f.withHash()
}

// maxProblems bounds what one file can add to a report.
const maxProblems = 20

func (f *File) fault(line, column int, message string) {
	if len(f.Problems) < maxProblems {
		f.Problems = append(f.Problems, Problem{Path: f.Path(), Line: line, Column: column, Message: message})
	}
}

// decodeText turns a file's bytes into text with plain newlines, or records why not.
func (f *File) decodeText(data []byte) (string, bool) {
	if len(data) > MaxFileBytes {
		f.fault(0, 0, fmt.Sprintf("the file is over the limit of %d KiB", MaxFileBytes>>10))
		return "", false
	}
	text := plaintext.Decode(data)
	if slices.Contains(text, 0) {
		f.fault(0, 0, "the file is not text; save it as UTF-8")
		return "", false
	}
	return strings.ToValidUTF8(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\uFFFD"), true
}

func (f File) withHash() File {
	f.Hash = ""
	f.Hash = digest(encode(f))
	return f
}

// Masked returns the file with every string that a person wrote passed through mask.
func (f File) Masked(mask func(string) string) File {
	f.Settings, f.Problems = slices.Clone(f.Settings), slices.Clone(f.Problems)
	for i, setting := range f.Settings {
		var word string
		if list, err := decodeList(setting.Value); err == nil && len(list) > 0 {
			for j := range list {
				list[j] = mask(list[j])
			}
			f.Settings[i].Value = string(encode(list))
		} else if json.Unmarshal([]byte(setting.Value), &word) == nil && word != "" {
			f.Settings[i].Value = string(encode(mask(word)))
		}
	}
	for i := range f.Problems {
		f.Problems[i].Message = mask(f.Problems[i].Message)
	}
	if f.Rule != nil {
		rule := *f.Rule
		rule.On.Arg, rule.Body, rule.Require = mask(rule.On.Arg), mask(rule.Body), slices.Clone(rule.Require)
		for i := range rule.Require {
			rule.Require[i].Arg = mask(rule.Require[i].Arg)
		}
		f.Rule = &rule
	}
	return f.withHash()
}

// Files is every policy file that bears on one worktree: the machine's, then the project's.
type Files []File

// NewFiles puts files in their canonical order.
func NewFiles(files ...File) Files {
	return slices.SortedFunc(slices.Values(files), func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Layer, b.Layer), cmp.Compare(a.Name, b.Name))
	})
}

// Canonical is the one serialisation of the files, as the log records it.
func (fs Files) Canonical() []byte { return encode(fs) }

// DecodeFiles reads what Canonical wrote.
func DecodeFiles(data []byte) (Files, error) {
	var files Files
	if err := json.Unmarshal(data, &files); err != nil {
		return nil, fmt.Errorf("read a recorded policy: %w", err)
	}
	return files, nil
}

// Hash identifies the files' content. It is empty when there are none.
func (fs Files) Hash() string {
	if len(fs) == 0 {
		return ""
	}
	return digest(fs.Canonical())
}

// Find returns the file with the given Path, or nil.
func (fs Files) Find(path string) *File {
	if i := slices.IndexFunc(fs, func(f File) bool { return f.Path() == path }); i >= 0 {
		return &fs[i]
	}
	return nil
}

// Where returns the files that keep accepts.
func (fs Files) Where(keep func(File) bool) Files {
	return slices.DeleteFunc(slices.Clone(fs), func(f File) bool { return !keep(f) })
}

// Problems gathers the faults of every file.
func (fs Files) Problems() []Problem {
	var problems []Problem
	for _, f := range fs {
		problems = append(problems, f.Problems...)
	}
	return problems
}

// Changed returns the paths of the files that were added, changed or removed since before.
func (fs Files) Changed(before Files) []string {
	var paths []string
	for _, f := range NewFiles(slices.Concat(fs, before)...) {
		now, then := fs.Find(f.Path()), before.Find(f.Path())
		if now == nil || then == nil || now.Hash != then.Hash {
			paths = append(paths, f.Path())
		}
	}
	return slices.Compact(paths)
}

// encode is json.Marshal for this package's own types, which always encode.
func encode[T any](value T) []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("policy: encode %T: %v", value, err))
	}
	return []byte(strings.TrimSuffix(out.String(), "\n"))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
