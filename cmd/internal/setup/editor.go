package setup

import (
	"bytes"
	"errors"

	"github.com/harness/harness/ingest/provider"
)

// editor adds harness to a file's text, or takes it out. Either, done twice, changes nothing more.
type editor interface {
	// holds names what harness keeps in the file.
	holds() []string
	// add also returns the settings that it left out because the user has a value there.
	add(text []byte) (merged []byte, leftOut []string, err error)
	remove(text []byte) ([]byte, error)
}

func editorFor(file provider.File) editor {
	switch {
	case file.TOML != nil:
		return tomlEditor(*file.TOML)
	case file.Whole != nil:
		return wholeEditor(*file.Whole)
	}
	return jsonEditor(*file.JSON)
}

// wholeEditor writes a file that is harness's alone.
type wholeEditor provider.WholeFile

func (e wholeEditor) holds() []string { return []string{e.What} }

func (e wholeEditor) add(text []byte) (merged []byte, leftOut []string, err error) {
	if len(bytes.TrimSpace(text)) > 0 && !writtenBySetup(text) {
		return nil, nil, errors.New("harness did not write it, and needs its name")
	}
	return e.Content, nil, nil
}

func (e wholeEditor) remove(text []byte) ([]byte, error) {
	if writtenBySetup(text) {
		return nil, nil
	}
	return text, nil
}

func writtenBySetup(text []byte) bool { return bytes.Contains(text, []byte(provider.WholeFileNotice)) }
