package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/memory"
	"github.com/harness/harness/cmd/internal/memory/markdown"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/schema"
)

const maxNotesFileBytes = 16 << 20

func (a *app) memoryExportCommand() *cobra.Command {
	request := api.MemoryRequest{Asked: a.askedAs("memory")}
	var force bool
	cmd := &cobra.Command{
		Use: "export [FILE|DIR]", Short: "Write the memories in force as Markdown", Args: atMost(1),
		Example: "  harness memory export notes.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := api.Memories.Call(cmd.Context(), a.client, request)
			if err != nil {
				return err
			}
			var notes []memory.Note
			for _, entry := range slices.Backward(list.Memories) {
				notes = append(notes, memory.Note{Text: entry.Text, Type: entry.Type, Plane: entry.Plane, Pinned: entry.Pinned, Expires: entry.Expires})
			}
			type export struct {
				Memories int    `json:"memories"`
				Path     string `json:"path,omitempty"`
				Markdown string `json:"markdown,omitempty"`
			}
			if len(args) == 0 {
				return present(a, export{Memories: len(notes), Markdown: markdown.Write(notes)}, func(s *show.Screen, e export) {
					s.Linef("%s", strings.TrimSpace(e.Markdown))
				})
			}
			path, err := a.writeNotes(args[0], markdown.Write(notes), force)
			if err != nil {
				return err
			}
			return present(a, export{Memories: len(notes), Path: path}, func(s *show.Screen, e export) {
				s.Linef("Wrote %s. Memories in it: %s.", show.Line(e.Path), show.Count(e.Memories))
			})
		},
	}
	addPlaneFlag(cmd, &request.Plane, "only this `PLANE`")
	cmd.Flags().BoolVar(&force, "force", false, "replace a file that is not an earlier export")
	return cmd
}

func (a *app) writeNotes(path, text string, force bool) (string, error) {
	if info, err := os.Stat(path); (err == nil && info.IsDir()) || strings.HasSuffix(path, "/") {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return "", fmt.Errorf("make the directory for the export: %w", err)
		}
		path = filepath.Join(path, "memory.md")
	}
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && !force {
		if old, _ := a.readNotesFile(path); !markdown.IsExport(old) {
			return "", fmt.Errorf("%s holds something else: name another file, or pass --force", path)
		}
	}
	return path, os.WriteFile(path, []byte(text), 0o600)
}

func (a *app) memoryImportCommand() *cobra.Command {
	request := api.ImportNotes{MemoryWrite: a.memoryWrite()}
	var plane schema.Plane
	cmd := &cobra.Command{
		Use: "import FILE|DIR...", Short: "Add each list item or paragraph of Markdown files as a memory", Args: atLeast(1),
		Example: "  harness memory import --dry-run notes.md",
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range args {
				notes, err := a.readNotes(name)
				if err != nil {
					return fmt.Errorf("%w; nothing was written", err)
				}
				request.Notes = append(request.Notes, notes...)
			}
			if len(request.Notes) == 0 {
				return fmt.Errorf("there is no list item or paragraph in %s; nothing was written", strings.Join(args, ", "))
			}
			for i := range request.Notes {
				request.Notes[i].Plane = cmp.Or(plane, request.Notes[i].Plane)
			}
			return ask(cmd, a, api.MemoryImport, request, func(s *show.Screen, counts api.ImportedNotes) {
				s.Linef("%s new, %s already known, %s expired.", show.Count(counts.Added), show.Count(counts.Known), show.Count(counts.Expired))
				if request.DryRun {
					s.Linef("Nothing was written.")
				}
			})
		},
	}
	addPlaneFlag(cmd, &plane, "put them all in this `PLANE`")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "count them, and write nothing")
	return cmd
}

// readNotes reads a file, or the Markdown files directly in a directory.
func (a *app) readNotes(name string) (notes []memory.Note, err error) {
	paths := []string{name}
	if entries, err := os.ReadDir(name); err == nil {
		paths = nil
		for _, entry := range entries {
			if !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
				paths = append(paths, filepath.Join(name, entry.Name()))
			}
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("%s holds no .md file", name)
	}
	for _, path := range paths {
		data, err := a.readNotesFile(path)
		if err != nil {
			return nil, err
		}
		more, err := markdown.Parse(path, data)
		notes = append(notes, more...)
		if err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// readNotesFile takes "-" for standard input.
func (a *app) readNotesFile(path string) (data []byte, err error) {
	source := a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	if data, err = io.ReadAll(io.LimitReader(source, maxNotesFileBytes+1)); len(data) > maxNotesFileBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB: split it", path, maxNotesFileBytes>>20)
	}
	return data, err
}
