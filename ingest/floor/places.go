package floor

import (
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

const (
	// systemDirs are those that a machine, or its users, cannot do without.
	systemDirs = "/ /bin /boot /dev /etc /home /lib /lib64 /opt /root /sbin /usr /var /usr/bin /usr/lib /usr/sbin /var/lib " +
		"/Applications /Library /System /Users /private /private/etc /private/var"
	// systemDisks are the names that a machine's first disk has.
	systemDisks = "/dev/sda /dev/vda /dev/xvda /dev/hda /dev/nvme0n1 /dev/mmcblk0 /dev/disk0 /dev/rdisk0"
	// personalDirs are the standard folders of a home.
	personalDirs = "Desktop Documents Downloads Library Movies Music Pictures Videos"

	// homeCaches lie in the home directory. Their tools fill them again, as they do any "cache" in a hidden folder there.
	homeCaches = ".cache Library/Caches Library/Developer/Xcode/DerivedData Library/pnpm/store " +
		"AppData/Local/Temp AppData/Local/npm-cache .npm .pnpm-store .local/share/pnpm/store .node-gyp " +
		"go/pkg/mod go/pkg/sumdb .cargo/registry .cargo/git .rustup/downloads .rustup/tmp " +
		".m2/repository .gradle/daemon .gradle/wrapper/dists .nuget/packages " +
		".pub-cache .cocoapods/repos .ccache .conda/pkgs .terraform.d/plugin-cache"
	systemCaches = "/var/cache /var/lib/apt/lists"
	// cacheNames are caches wherever they lie.
	cacheNames = "node_modules .cache __pycache__ .pytest_cache .mypy_cache .ruff_cache .parcel-cache .turbo .eslintcache .DS_Store *.pyc"
)

// isVital reports whether a resolved path stands for a whole home directory, a part of the system, or the disk that holds them.
func (s *site) isVital(p shell.Word) bool {
	dir := p.Text
	for p.State == shell.Glob && shell.Listed("* ** .* .[!.]* .[^.]* .??*", path.Base(dir)) {
		// `**/*` is a search that something narrows.
		if strings.HasSuffix(dir, "/**/*") {
			return false
		}
		dir = path.Dir(dir)
	}
	if disk := strings.TrimRight(dir, "0123456789"); strings.HasPrefix(dir, "/dev/") {
		return shell.Listed(systemDisks, dir) || shell.Listed(systemDisks, disk) || shell.Listed(systemDisks, disk[:len(disk)-1])
	}
	isDrive := len(dir) <= len("C:/") && strings.Contains(dir, ":")
	isHome := dir == s.home || shell.Listed("/home /Users", path.Dir(dir))
	return shell.Listed(systemDirs, dir) || isDrive || isHome || within(s.home, dir)
}

// isCache reports whether a resolved path is, or lies in, something that a tool makes again by itself.
func (s *site) isCache(p string) bool {
	if within(s.project, p) {
		return false
	}
	// The names above a home say nothing of what is in it.
	inHome, isInHome := strings.CutPrefix(p, s.home+"/")
	for dir := range strings.FieldsSeq(homeCaches) {
		if isInHome && within(inHome, dir) {
			return true
		}
	}
	if isInHome && strings.HasPrefix(inHome, ".") && passesThrough(inHome, "cache caches Cache build-cache") {
		return true
	}
	for dir := range strings.FieldsSeq(systemCaches) {
		if within(p, dir) {
			return true
		}
	}
	// Programs that are installed for a user or the system lie in a node_modules too.
	if strings.Contains(p, "/lib/node_modules") || strings.Contains(p, "/**/node_modules") {
		return false
	}
	return passesThrough(inHome, cacheNames) || shell.Listed(".pid .sock", path.Ext(p)) || strings.HasSuffix(p, "/.git/index.lock")
}

// passesThrough reports whether any component of a path is listed.
func passesThrough(p, list string) bool {
	return slices.ContainsFunc(strings.Split(p, "/"), func(name string) bool { return shell.Listed(list, name) })
}

// surelyScratch reports whether a path that is partly unknown is temporary or a cache, whatever those parts turn out to be.
func (s *site) surelyScratch(p string) bool {
	if strings.HasPrefix(p, shell.SomeCache) {
		return true
	}
	if rest, ok := strings.CutPrefix(p, "${TMPDIR}/"); ok {
		// Should the variable be empty, the path starts at the root.
		first, _, _ := strings.Cut(rest, "/")
		return !strings.ContainsAny(first[:1], "*$") && !shell.Listed(systemDirs+" /srv /mnt /data", "/"+first)
	}
	known, _, _ := strings.Cut(p, "$")
	known = strings.TrimSuffix(known, "/")
	return shell.IsAbs(known) && !s.inProject(known) && (s.inTemp(known) || s.isCache(known))
}
