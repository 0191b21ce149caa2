package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/content"
	"github.com/harness/harness/events/repair"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

const contentDir = "content"

// besideTheLog is what a backup holds that the log does not copy itself. The views are rebuilt.
var besideTheLog = []string{"config.json", "prices.json", "prices.local.json", "rules", filepath.Join("keys", "redaction"), contentDir}

// Backup copies the home into a new or empty directory, while hooks go on.
func (p *Pipeline) Backup(ctx context.Context, dir string) (events.SignedHead, error) {
	if inside, err := filepath.Rel(string(p.intake.Home), dir); err == nil && filepath.IsLocal(inside) {
		return events.SignedHead{}, fmt.Errorf("%s is inside the harness home: choose a directory outside it", dir)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return events.SignedHead{}, fmt.Errorf("%s is not empty: choose a new directory", dir)
	}
	if err := wire.Home(dir).Create(); err != nil {
		return events.SignedHead{}, err
	}
	// An erasure must not fall between the copy of a text and that of its key.
	p.erasing.Lock()
	defer p.erasing.Unlock()
	head, err := repair.Backup(ctx, p.log, dir)
	if err != nil {
		return head, err
	}
	return head, copyMissing(string(p.intake.Home), dir)
}

// Repair mends the log of a home whose daemon is stopped, from the given backups and hub.
func Repair(ctx context.Context, home wire.Home, backups []string, hub events.Feeds) (repair.Report, error) {
	report, err := repair.Run(ctx, string(home), repair.Options{Options: logOptions(home, time.Now), Backups: backups, Hub: hub})
	if report.Changed() {
		err = errors.Join(err, os.RemoveAll(home.Path(viewsDir)))
	}
	return report, err
}

// Restore brings a backup into a home whose daemon is stopped. Files that the
// home has are kept, and so are its events from after the backup.
func Restore(ctx context.Context, home wire.Home, backup string) (repair.Report, error) {
	if err := repair.CheckBackup(backup); err != nil {
		return repair.Report{}, err
	}
	if err := copyMissing(backup, string(home)); err != nil {
		return repair.Report{}, err
	}
	report, err := repair.Restore(ctx, string(home), backup, repair.Options{Options: logOptions(home, time.Now)})
	if err = errors.Join(err, os.RemoveAll(home.Path(viewsDir))); err != nil {
		return report, err
	}
	return report, eraseAgain(ctx, home, logOptions(home, time.Now))
}

// eraseAgain removes the long texts that a backup brought back after they had been forgotten.
func eraseAgain(ctx context.Context, home wire.Home, options events.Options) (err error) {
	texts, err := content.Open(home.Path(contentDir))
	if err != nil {
		return err
	}
	log, err := events.Open(string(home), options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	for entry, err := range log.Entries(ctx, log.Origin(), 1, 0) {
		if err == nil && entry.Event.Kind == schema.TextForgotten && entry.Event.Facts.Erasure != nil {
			err = texts.Forget(entry.Event.Facts.Erasure.Scope)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyMissing(from, to string) error {
	for _, name := range besideTheLog {
		err := filepath.WalkDir(filepath.Join(from, name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var relative string
				if relative, err = filepath.Rel(from, path); err == nil {
					err = copyOnce(path, filepath.Join(to, relative))
				}
			}
			// Pruning may remove a file between its listing and its copy.
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
				return nil
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return nil
}

func copyOnce(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return atomicfile.CreateOnce(to, data)
}
