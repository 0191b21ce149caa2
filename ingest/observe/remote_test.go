package observe

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEveryFormOfARemoteIsOneProject(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range map[string]string{
		"config": "Include conf.d/*\r\n\r\nHost work home # two accounts\r\n\tHostName=github.com\r\n" +
			"Host tunnel\n HostName 127.0.0.1\nMatch exec true\n HostName wrong.test\n" +
			"Host lab-* !lab-old\n hostname \"%h.example.test\"\nHost github.com\n HostName ssh.github.com\n",
		"conf.d/azure": "Include config\nHost ado\n HostName ssh.dev.azure.com\n",
	} {
		file := filepath.Join(home, ".ssh", name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for want, forms := range map[string][]string{
		"github.com/acme/api": {
			"https://github.com/Acme/api.git", "git@github.com:acme/api", "ssh://git@ssh.github.com:443/acme/api.git",
			"work:acme/api", "git@home:acme/api.git", "ssh://work/acme/api",
		},
		"gitlab.com/acme/web/api": {"ssh://git@altssh.gitlab.com:443/acme/web/api.git"},
		"dev.azure.com/acme/web shop/_git/api": {
			"https://acme@dev.azure.com/acme/Web%20Shop/_git/api", "git@ssh.dev.azure.com:v3/acme/Web%20Shop/api",
			"https://acme.visualstudio.com/DefaultCollection/Web%20Shop/_git/api", "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Shop/api",
			"ado:v3/acme/Web%20Shop/api",
		},
		"dev.azure.com/acme/api/_git/api": {"https://dev.azure.com/acme/_git/api", "git@ssh.dev.azure.com:v3/acme/api/api"},
		"lab-new.example.test/api":        {"lab-new:api"},
		"lab-old/api":                     {"lab-old:api"},
		"tunnel/api":                      {"tunnel:api"},
		"work/acme/api":                   {"https://work/acme/api"},
		"":                                {"", "../api", "file:///srv/api", `C:\api`, "https://github.com/", "https://github.com/..git"},
	} {
		for _, form := range forms {
			if got := identifyDirectory("/srv/api", form, "").Remote; got != want {
				t.Errorf("%q is known as %q, want %q", form, got, want)
			}
		}
	}
}

func TestMainCheckout(t *testing.T) {
	for dir, want := range map[string]string{
		"/srv/api/.claude/worktrees/a/web": "/srv/api", "/srv/api/.worktrees/a": "/srv/api", "/srv/api-worktrees/a": "/srv/api",
		"/srv/api__worktrees/a": "/srv/api", "/srv/api/web": "", "/srv/worktrees/a": "", "/home/dev/.worktrees/a": "",
	} {
		if got := mainCheckout(dir); got != want {
			t.Errorf("%s is a worktree of %q, want %q", dir, got, want)
		}
	}
}
