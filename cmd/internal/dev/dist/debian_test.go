//go:build e2e && linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestDpkgReadsThePackage(t *testing.T) {
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		t.Skip("this is no Debian system")
	}
	t.Chdir("../../../..")
	r, err := describe("v0.0.0+20260301.abc")
	if err != nil {
		t.Fatal(err)
	}
	programs := []file{{"harness", 0o755, []byte("one")}, {"harness-hook", 0o755, []byte("two")}}
	deb, err := r.debianPackage("arm64", programs)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := r.debianPackage("arm64", programs); err != nil || !bytes.Equal(deb, again) {
		t.Errorf("the same files gave another package (%v)", err)
	}

	path := filepath.Join(t.TempDir(), "harness.deb")
	if err := os.WriteFile(path, deb, 0o600); err != nil {
		t.Fatal(err)
	}
	for option, lines := range map[string][]string{
		"--field": {`Package: harness`, `Version: 0\.0\.0\+20260301\.abc`, `Architecture: arm64`, `Recommends: git, bubblewrap`},
		"--contents": {
			`-rwxr-xr-x root/root .* \./usr/bin/harness`,
			`-rwxr-xr-x root/root .* \./usr/bin/harness-hook`,
			`drwxr-xr-x root/root .* \./usr/share/doc/harness/docs/`,
			`-rw-r--r-- root/root .* \./usr/share/doc/harness/README\.md`,
			`-rw-r--r-- root/root .* \./usr/share/doc/harness/docs/cli\.md`,
		},
	} {
		out, err := exec.Command("dpkg-deb", option, path).CombinedOutput()
		if err != nil {
			t.Fatalf("dpkg-deb %s: %v\n%s", option, err, out)
		}
		for _, line := range lines {
			if !regexp.MustCompile("(?m)^" + line + "$").Match(out) {
				t.Errorf("dpkg-deb %s shows no %s:\n%s", option, line, out)
			}
		}
	}
}
