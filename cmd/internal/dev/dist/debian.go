package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed nfpm.yaml
var nfpmConfig []byte

// debianPackage has nfpm make a .deb. nfpm is run as a program, so that go.mod need not list its many dependencies.
func (r *release) debianPackage(arch string, programs []file) (deb []byte, err error) {
	install := exec.Command("bash", ".ci/tool", "nfpm")
	install.Stderr = os.Stderr
	tools, err := install.Output()
	if err != nil {
		return nil, fmt.Errorf("install nfpm: %w", err)
	}

	dir, err := os.MkdirTemp("", "harness-deb-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	config := file{name: "nfpm.yaml", data: nfpmConfig}
	if err := writeFiles(dir, slices.Concat(under("bin/", programs), under("doc/", r.docs), []file{config})); err != nil {
		return nil, fmt.Errorf("gather the package's files: %w", err)
	}

	const target = "harness.deb"
	nfpm := exec.Command(filepath.Join(strings.TrimSpace(string(tools)), "nfpm"), "package", "--target", target)
	nfpm.Dir = dir
	nfpm.Env = append(os.Environ(), "VERSION="+r.version, "ARCH="+arch, fmt.Sprint("SOURCE_DATE_EPOCH=", r.date.Unix()))
	if out, err := nfpm.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("run nfpm: %w\n%s", err, out)
	}
	return os.ReadFile(filepath.Join(dir, target))
}

func writeFiles(dir string, files []file) error {
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
