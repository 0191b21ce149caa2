// Command dist builds the release: an archive for each system, Debian packages, and their checksums.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

// release is what every artefact shares.
type release struct {
	version string
	// date is the last commit's, so that the same commit gives the same bytes.
	date time.Time
	docs []file
}

// file is one member of an archive.
type file struct {
	name string
	mode int64
	data []byte
}

func main() {
	out := flag.String("out", "dist", "the `directory` to write to")
	targets := flag.String("targets", allTargets, "the `systems` to build for")
	version := flag.String("version", "", "the `version`, if not the latest tag's")
	flag.Parse()
	if err := run(*out, strings.Split(*targets, ","), *version); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out string, targets []string, version string) error {
	r, err := describe(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, target := range targets {
		artefacts, err := r.build(target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		for _, artefact := range artefacts {
			if err := os.WriteFile(filepath.Join(out, artefact.name), artefact.data, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(artefact.data), artefact.name)
			fmt.Println(filepath.Join(out, artefact.name))
		}
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), []byte(checksums.String()), 0o644)
}

func describe(version string) (*release, error) {
	commit, err := exec.Command("git", "log", "-1", "--format=%ct %h").Output()
	if err != nil {
		return nil, fmt.Errorf("a release is built from a git checkout: %w", err)
	}
	seconds, hash, _ := strings.Cut(strings.TrimSpace(string(commit)), " ")
	unix, err := strconv.ParseInt(seconds, 10, 64)
	if err != nil {
		return nil, err
	}
	r := &release{version: version, date: time.Unix(unix, 0).UTC()}
	if version == "" {
		r.version = "0.0.0+" + r.date.Format("20060102150405") + "." + hash
		if tag, err := exec.Command("git", "describe", "--tags", "--match", "v[0-9]*").Output(); err == nil {
			r.version = strings.TrimSpace(string(tag))
		}
	}
	r.version = strings.TrimPrefix(r.version, "v")

	pages, err := exec.Command("git", "ls-files", "README.md", "docs", "*LICEN[CS]E*").Output()
	if err != nil {
		return nil, fmt.Errorf("list the docs: %w", err)
	}
	for path := range strings.FieldsSeq(string(pages)) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		r.docs = append(r.docs, file{path, 0o644, data})
	}
	return r, nil
}

func (r *release) build(target string) ([]file, error) {
	system, arch, _ := strings.Cut(target, "/")
	programs, err := r.compile(system, arch)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("harness_%s_%s_%s", r.version, system, arch)
	members := append(under(name+"/", programs), under(name+"/", r.docs)...)
	if system == "windows" {
		data, err := zipArchive(members, r.date)
		return []file{{name: name + ".zip", data: data}}, err
	}
	data, err := tarArchive(members, r.date)
	artefacts := []file{{name: name + ".tar.gz", data: data}}
	if err != nil || system != "linux" {
		return artefacts, err
	}
	data, err = r.debianPackage(arch, programs)
	return append(artefacts, file{name: fmt.Sprintf("harness_%s_%s.deb", r.version, arch), data: data}), err
}

func (r *release) compile(system, arch string) (programs []file, err error) {
	dir, err := os.MkdirTemp("", "harness-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	build := exec.Command("go", "build", "-trimpath", "-o", dir,
		"-ldflags=-s -w -X github.com/harness/harness/cmd/internal/cli.release="+r.version, "./cmd/harness", "./cmd/harness-hook")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("compile: %w", err)
	}
	built, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range built {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		programs = append(programs, file{entry.Name(), 0o755, data})
	}
	return programs, nil
}

func under(prefix string, files []file) []file {
	moved := make([]file, len(files))
	for i, f := range files {
		moved[i] = file{prefix + f.name, f.mode, f.data}
	}
	return moved
}
