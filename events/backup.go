package events

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/schema"
)

// Backup verifies the log and copies it, with its keys, into dir, while appends
// go on. The directory must not hold a log; afterwards it is laid out as a
// home. The head is written last, so a backup without one is incomplete.
func (l *Log) Backup(ctx context.Context, dir string) (SignedHead, error) {
	to := layout(dir)
	if err := l.Damage(); err != nil {
		return SignedHead{}, err
	}
	for _, path := range to.parts() {
		if _, err := os.Lstat(path); err == nil {
			return SignedHead{}, fmt.Errorf("%s exists already: back up into a new directory", path)
		}
	}
	mark, identity := l.currentMark()
	for _, held := range mark.ends() {
		_, err := writeStream(to.streams(), held.Origin, held.Origin == l.origin, func(w *streamWriter) error {
			return w.addAll(l.Entries(ctx, held.Origin, 1, held.Position))
		})
		if err != nil {
			return SignedHead{}, errors.Join(err, os.RemoveAll(to.store()))
		}
	}
	if err := errors.Join(atomicfile.WritePrivate(to.textKeys(), l.keys.encode()), atomicfile.SaveJSON(to.signingKey(), identity)); err != nil {
		return SignedHead{}, err
	}
	return mark.Head, atomicfile.SaveJSON(to.mark(), mark)
}

// Restore brings a backup into a home whose log is not open. If the home has
// the backup's origin, this is a Repair from the backup, which keeps any later
// events. Otherwise whatever log the home has is set aside, and replaced.
func Restore(ctx context.Context, home, backup string, o RepairOptions) (RepairReport, error) {
	from, to := layout(backup), layout(home)
	saved, err := backupSigner(from)
	if err != nil {
		return RepairReport{}, err
	}
	var aside string
	if present, err := loadSigner(to.signingKey()); errors.Is(err, schema.ErrNewerFormat) {
		return RepairReport{}, err
	} else if err != nil || present.file.Origin != saved.file.Origin {
		if aside, err = replaceLog(to, from, saved.file.Origin, o.withDefaults()); err != nil {
			return RepairReport{}, err
		}
	}
	o.Backups = append([]string{backup}, o.Backups...)
	report, err := Repair(ctx, home, o)
	if aside != "" {
		report.SetAside = aside
	}
	return report, err
}

func backupSigner(backup layout) (*signer, error) {
	if _, err := loadMark(backup); err != nil {
		return nil, fmt.Errorf("%s is not a complete backup: %w", backup, err)
	}
	return loadSigner(backup.signingKey())
}

// replaceLog copies a backup's files into a home, and says where the home's own went, if it had any.
func replaceLog(home, backup layout, origin string, o Options) (aside string, err error) {
	lock, err := lockHome(home)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if mark, _ := loadMark(home); mark.Head.Origin == origin {
		// Only the signing key is lost, and the events here may be newer than the backup's.
		return "", atomicfile.Copy(backup.signingKey(), home.signingKey())
	}
	old := home.aside(o.Now())
	for i, path := range home.parts() {
		if _, err := os.Lstat(path); err == nil {
			aside = string(old)
		}
		if err := atomicfile.Move(path, old.parts()[i]); err != nil {
			return aside, err
		}
	}
	for i, path := range backup.parts() {
		if err := atomicfile.Copy(path, home.parts()[i]); err != nil && !errors.Is(err, os.ErrNotExist) {
			return aside, err
		}
	}
	return aside, nil
}
