package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/keys"
	"github.com/harness/harness/events/internal/store"
	"github.com/harness/harness/schema"
)

// Restore brings a backup into a home whose log is not open. If the home has
// the backup's origin, this is a repair from the backup, which keeps any later
// events. Otherwise whatever log the home has is set aside, and replaced.
func Restore(ctx context.Context, home, backupDir string, o Options) (Report, error) {
	from, err := openBackup(backupDir)
	if err != nil {
		return Report{}, err
	}
	to := store.Home(home)
	present, err := keys.LoadSigner(to.SigningKey())
	if errors.Is(err, schema.ErrNewerFormat) {
		return Report{}, err
	}
	var aside store.Home
	if err != nil || present.Key().Origin != from.origin {
		if aside, err = takeOverOrigin(ctx, to, from, o.WithDefaults().Now()); err != nil {
			return Report{}, err
		}
	}
	o.Backups = append([]string{backupDir}, o.Backups...)
	report, err := Run(ctx, home, o)
	if aside != "" {
		report.SetAside = string(aside)
	}
	return report, err
}

// takeOverOrigin makes a home the backup's origin, and says where the home's own log went, if it had one.
func takeOverOrigin(ctx context.Context, home store.Home, from *backup, now time.Time) (aside store.Home, err error) {
	lock, err := home.Lock()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	// Even a damaged head file may name its origin.
	if head, _ := store.LoadHeadFile(home.HeadFile()); head.Head.Origin == from.origin {
		// Only the signing key is lost, and the events here may be newer than the backup's.
		return "", atomicfile.Copy(from.dir.SigningKey(), home.SigningKey())
	}
	if aside, err = setLogAside(home, now); err != nil {
		return aside, fmt.Errorf("set the home's log aside: %w", err)
	}
	for _, mark := range from.head.Marks() {
		if !keys.ValidOrigin(mark.Origin) {
			continue
		}
		if err := restoreStream(ctx, home, from, mark.Origin); err != nil {
			return aside, fmt.Errorf("restore the events of origin %s: %w", mark.Origin, err)
		}
	}
	for _, file := range []store.Move{
		{From: from.dir.TextKeys(), To: home.TextKeys()},
		{From: from.dir.SigningKey(), To: home.SigningKey()},
		{From: from.headPath(), To: home.HeadFile()},
		{From: from.dir.AckedFile(), To: home.AckedFile()},
	} {
		if err := atomicfile.Copy(file.From, file.To); err != nil && !errors.Is(err, os.ErrNotExist) {
			return aside, fmt.Errorf("restore the log's keys and head: %w", err)
		}
	}
	return aside, nil
}

// setLogAside returns "" if the home had no part of a log.
func setLogAside(home store.Home, now time.Time) (used store.Home, _ error) {
	aside := home.NewAside(now)
	for i, path := range home.Parts() {
		if !exists(path) {
			continue
		}
		used = aside
		if err := atomicfile.Move(path, aside.Parts()[i]); err != nil {
			return used, err
		}
	}
	return used, nil
}

// restoreStream publishes a backup's entries up to the first that is damaged. The repair that follows deals with the rest.
func restoreStream(ctx context.Context, home store.Home, from *backup, origin string) error {
	built, err := home.Build(origin, origin == from.origin, func(add func(events.Entry) error) error {
		next := uint64(1)
		for entry, err := range from.stream(origin).Intact(ctx, next) {
			if err != nil || entry.Event.Position != next {
				return err
			}
			if err := add(entry); err != nil {
				return err
			}
			next++
		}
		return nil
	})
	if err != nil {
		return err
	}
	return atomicfile.Move(string(built.Dir), string(home.StreamDir(origin)))
}
