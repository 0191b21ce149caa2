package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

func tarArchive(files []file, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	var err error
	add := func(header *tar.Header, data []byte) {
		header.Size, header.ModTime, header.Uname, header.Gname = int64(len(data)), date, "root", "root"
		headerErr := archive.WriteHeader(header)
		_, dataErr := archive.Write(data)
		err = errors.Join(err, headerErr, dataErr)
	}
	// dpkg makes no directory that is not listed.
	listed := map[string]bool{}
	for _, f := range files {
		for i, c := range f.name {
			if dir := f.name[:i+1]; c == '/' && !listed[dir] {
				listed[dir] = true
				add(&tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755}, nil)
			}
		}
		add(&tar.Header{Typeflag: tar.TypeReg, Name: f.name, Mode: f.mode}, f.data)
	}
	err = errors.Join(err, archive.Close(), compressed.Close())
	return out.Bytes(), err
}

func zipArchive(files []file, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: date}
		header.SetMode(fs.FileMode(f.mode))
		member, err := archive.CreateHeader(header)
		if err == nil {
			_, err = member.Write(f.data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

const debianControl = `Package: harness
Version: %s
Architecture: %s
Maintainer: The harness maintainers
Installed-Size: %d
Recommends: git, bubblewrap
Section: devel
Priority: optional
Homepage: https://github.com/harness/harness
Description: flight recorder and supervisor for coding agents
 Records what Claude Code, Codex, Gemini CLI and Cursor do, guards against
 damage, passes work between them, and replays every view and decision.
`

// debianPackage writes a .deb, which is an ar archive of a version, the control files and the data.
func (r *release) debianPackage(arch string, programs []file) ([]byte, error) {
	installed := append(under("./usr/bin/", programs), under("./usr/share/doc/harness/", r.docs)...)
	size := 0
	for _, f := range installed {
		size += len(f.data)
	}
	control, controlErr := tarArchive([]file{{"./control", 0o644, fmt.Appendf(nil, debianControl, r.version, arch, size/1024)}}, r.date)
	data, dataErr := tarArchive(installed, r.date)

	out := []byte("!<arch>\n")
	for _, member := range []file{{name: "debian-binary", data: []byte("2.0\n")}, {name: "control.tar.gz", data: control}, {name: "data.tar.gz", data: data}} {
		out = fmt.Appendf(out, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s", member.name, r.date.Unix(), 0, 0, 0o100644, len(member.data), member.data)
		if len(out)%2 == 1 {
			out = append(out, '\n')
		}
	}
	return out, errors.Join(controlErr, dataErr)
}
