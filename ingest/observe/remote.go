package observe

import (
	"net/url"
	"path"
	"strings"
)

// address is a remote, taken apart. The zero address is none.
type address struct {
	host, path string
	ssh        bool
}

// parseRemote reads any way of writing a remote, and drops its user and port.
// One on the local disk gives nothing: it means nothing on another machine.
func parseRemote(remote string) address {
	var a address
	if strings.Contains(remote, "://") {
		parsed, err := url.Parse(remote)
		if err != nil || parsed.Scheme == "file" {
			return address{}
		}
		a = address{host: parsed.Hostname(), path: parsed.Path, ssh: strings.Contains(parsed.Scheme, "ssh")}
	} else {
		host, rest, scpLike := strings.Cut(remote, ":")
		if !scpLike || len(host) < 2 || strings.Contains(host, "/") {
			return address{}
		}
		a = address{host: host[strings.LastIndex(host, "@")+1:], path: rest, ssh: true}
	}
	a.path = strings.TrimSuffix(strings.Trim(a.path, "/"), ".git")
	if name := path.Base(a.path); a.host == "" || name == "." || name == ".." {
		return address{}
	}
	return a
}

// String gives HOST/PATH in lower case, or nothing for the zero address.
func (a address) String() string {
	if a.host == "" {
		return ""
	}
	return strings.ToLower(a.host + "/" + a.path)
}

// canonical gives the one address that stands for all the ways of reaching a repository.
func (a address) canonical() address {
	if a.ssh {
		a.host = sshHostName(a.host)
	}
	switch a.host = strings.ToLower(a.host); a.host {
	case "ssh.github.com", "www.github.com", "altssh.gitlab.com", "altssh.bitbucket.org":
		_, a.host, _ = strings.Cut(a.host, ".")
	case "ssh.dev.azure.com", "vs-ssh.visualstudio.com", "dev.azure.com":
		return azure(a, strings.TrimPrefix(a.path, "v3/"))
	}
	if organisation, found := strings.CutSuffix(a.host, ".visualstudio.com"); found {
		return azure(a, organisation+"/"+strings.TrimPrefix(strings.ToLower(a.path), "defaultcollection/"))
	}
	return a
}

// azure gives the HTTPS address of a repository of Azure DevOps. names is ORGANISATION/PROJECT/REPOSITORY,
// perhaps with "_git" before the last, and perhaps without a project that has the repository's name.
func azure(written address, names string) address {
	if unescaped, err := url.PathUnescape(names); err == nil {
		names = unescaped
	}
	parts := strings.Split(strings.Replace(names, "/_git/", "/", 1), "/")
	if len(parts) != 2 && len(parts) != 3 {
		return written
	}
	return address{host: "dev.azure.com", path: path.Join(parts[0], parts[1], "_git", parts[len(parts)-1])}
}
