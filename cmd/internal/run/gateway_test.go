package run_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// A client's command line comes only from its adapter's Launcher. So nothing else can start one
// while the adapters start no process, and no other package that can asks for a command line.
func TestOnlyThisPackageStartsClients(t *testing.T) {
	root, checked := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || path.Dir(name) == "cmd/internal/run" {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), entry.Name(), source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		checked++
		adapter := strings.HasPrefix(name, "ingest/provider/")
		for _, spec := range file.Imports {
			if adapter && (spec.Path.Value == `"os/exec"` || spec.Path.Value == `"syscall"`) {
				t.Errorf("%s imports %s", name, spec.Path.Value)
			}
			if spec.Path.Value == `"os/exec"` && strings.Contains(string(source), ".Launcher") {
				t.Errorf("%s can start a client", name)
			}
		}
		if !adapter && strings.Contains(string(source), "provider.Turn") {
			t.Errorf("%s builds a client's command line", name)
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}
