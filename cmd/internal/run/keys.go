package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

// MaxKeyBytes bounds an API key.
const MaxKeyBytes = 8 << 10

// Keys are the API keys kept in a home, one a provider. They never pass through the daemon.
type Keys struct{ Home wire.Home }

func (k Keys) path(name schema.Provider) string { return k.Home.Path("keys", "api-"+string(name)) }

// Set stores a key, readable by its owner alone.
func (k Keys) Set(name schema.Provider, key string) error {
	switch key = tidyKey(key); {
	case key == "":
		return errors.New("the key is empty")
	case len(key) > MaxKeyBytes || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return errors.New("that is not a key: a key is one word of ASCII")
	}
	dir := filepath.Dir(k.path(name))
	if err := errors.Join(k.Home.Create(), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(k.path(name), []byte(key+"\n"), atomicfile.Private)
}

// Get returns a provider's key, or "" if none is stored.
func (k Keys) Get(name schema.Provider) (string, error) {
	path := k.path(name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > 2*MaxKeyBytes:
		return "", fmt.Errorf("%s is not a key file: run `harness keys set %s`", path, name)
	case info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows":
		return "", fmt.Errorf("%s can be read by others: run `harness keys set %s`", path, name)
	}
	key, err := os.ReadFile(path)
	return tidyKey(string(key)), err
}

// Remove deletes a provider's key, and reports whether there was one.
func (k Keys) Remove(name schema.Provider) (bool, error) {
	err := os.Remove(k.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func tidyKey(key string) string { return strings.TrimSpace(string(plaintext.Decode([]byte(key)))) }
