package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/schema"
)

// ErrNoHub means that a directory holds no hub that machines could reach.
var ErrNoHub = errors.New("no hub has been set up here: run `harness hub serve`, or `harness hub config` for a cluster")

// Hub is a hub's directory: its authority, its invitations and its machines.
// Several processes may use one at once, though only one may Serve it.
type Hub struct {
	dir  string
	keys authority
}

// Address is how a machine reaches a hub.
type Address struct {
	URLs []string `json:"urls" msgpack:"urls"`
	// Pin is the SHA-256 of the hub's TLS public key. Without one there is no TLS, and the URLs are on loopback.
	Pin []byte `json:"pin,omitempty" msgpack:"pin,omitempty"`
}

// site is where the hub's streams are.
type site struct {
	Address
	// Listen is the embedded server's address. It is empty for a cluster.
	Listen string `json:"listen,omitempty"`
	// Local is how this host reaches the embedded server.
	Local    string `json:"local,omitempty"`
	Replicas int    `json:"replicas"`
}

// Machine is a machine that has joined.
type Machine struct {
	Name    string      `json:"name"`
	Origin  string      `json:"origin"`
	Joined  schema.Time `json:"joined"`
	Revoked schema.Time `json:"revoked"`
	// Key is the origin's signing key when it joined.
	Key []byte `json:"key"`
	// Account is its NATS account.
	Account string `json:"account"`
}

// Create opens the hub in dir, making its keys the first time.
func Create(dir string) (h *Hub, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the hub: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "create.lock"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock the hub's directory: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if h, err = Open(dir); !errors.Is(err, ErrNoHub) {
		return h, err
	}
	keys := authority{Format: schema.Format, RoutePassword: rand.Text(), MetricsToken: rand.Text()}
	if err := keys.generate(); err != nil {
		return nil, fmt.Errorf("make the hub's keys: %w", err)
	}
	if err := atomicfile.SaveJSON(filepath.Join(dir, authorityFile), keys); err != nil {
		return nil, fmt.Errorf("save the hub's keys: %w", err)
	}
	return Open(dir)
}

const (
	authorityFile = "authority.json"
	siteFile      = "site.json"
	machinesDir   = "machines"
	invitesDir    = "invites"
)

// Open opens the hub in dir, or fails with ErrNoHub.
func Open(dir string) (*Hub, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	keys, err := atomicfile.LoadJSON[authority](filepath.Join(dir, authorityFile))
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, ErrNoHub
	case keys.Format > schema.Format:
		return nil, fmt.Errorf("the hub in %s was %w; upgrade harness", dir, schema.ErrNewerFormat)
	case err == nil:
		err = keys.check()
	}
	if err != nil {
		return nil, fmt.Errorf("open the hub in %s: %w", dir, err)
	}
	return &Hub{dir: dir, keys: keys}, nil
}

func (h *Hub) path(names ...string) string {
	return filepath.Join(append([]string{h.dir}, names...)...)
}

func (h *Hub) site() (site, error) {
	s, err := atomicfile.LoadJSON[site](h.path(siteFile))
	if errors.Is(err, os.ErrNotExist) {
		err = ErrNoHub
	}
	return s, err
}

// loadAll reads every record in one of the hub's directories.
func loadAll[T any](dir string) ([]T, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	all := []T{}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		record, err := atomicfile.LoadJSON[T](filepath.Join(dir, entry.Name()))
		if err == nil {
			all = append(all, record)
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	return all, nil
}

// Machines lists every machine that has joined, revoked ones too, oldest first.
func (h *Hub) Machines() ([]Machine, error) {
	all, err := loadAll[Machine](h.path(machinesDir))
	slices.SortFunc(all, func(a, b Machine) int { return a.Joined.Std().Compare(b.Joined.Std()) })
	return all, err
}

func (h *Hub) saveMachine(m Machine) error {
	return atomicfile.SaveJSON(h.path(machinesDir, m.Account+".json"), m)
}

// Revocation says what Revoke did.
type Revocation struct {
	Machines    int `json:"machines"`
	Invitations int `json:"invitations"`
	// Deferred says that the embedded hub is not running; it will refuse the machine when it starts.
	Deferred bool `json:"deferred"`
}

// Revoke cuts off the machine with the given name, and withdraws invitations to that name. Its events stay.
func (h *Hub) Revoke(ctx context.Context, name string) (done Revocation, err error) {
	if done.Invitations, err = h.withdraw(name); err != nil {
		return done, err
	}
	machines, err := h.Machines()
	if err != nil {
		return done, fmt.Errorf("list the machines: %w", err)
	}
	machines = slices.DeleteFunc(machines, func(m Machine) bool { return m.Name != name })
	if len(machines) == 0 {
		if done.Invitations == 0 {
			return done, fmt.Errorf("no machine or invitation is named %q: see `harness hub list`", name)
		}
		return done, nil
	}
	for i := range machines {
		if m := &machines[i]; m.Revoked == 0 {
			m.Revoked = schema.At(time.Now())
			if err := h.saveMachine(*m); err != nil {
				return done, err
			}
			done.Machines++
		}
	}
	s, err := h.site()
	if err != nil {
		return done, err
	}
	system, err := h.connect(s, h.keys.System)
	if err != nil {
		if embedded := s.Listen != ""; embedded && !h.served() {
			done.Deferred = true
			return done, nil
		}
		return done, fmt.Errorf("the machine is not cut off yet, so run this again: %w", err)
	}
	defer system.Close()
	return done, h.updateAccounts(ctx, system, machines...)
}

func (h *Hub) serveLock() *flock.Flock { return flock.New(h.path("serve.lock")) }

// served reports whether a process may be serving the hub. When in doubt, it says so.
func (h *Hub) served() bool {
	lock := h.serveLock()
	free, err := lock.TryRLock()
	return err != nil || !free || lock.Unlock() != nil
}

// connect logs in to one of the hub's own accounts, as a user that exists for this connection alone.
func (h *Hub) connect(s site, account seed, options ...nats.Option) (*nats.Conn, error) {
	user, err := newSeed(nkeys.CreateUser)
	if err != nil {
		return nil, err
	}
	token, err := userJWT(account, user.public(), nil)
	if err != nil {
		return nil, err
	}
	if s.Local != "" {
		s.URLs = []string{s.Local}
	}
	return s.dial(credential{JWT: token, Seed: user}, options...)
}

// updateAccounts tells the servers what the machines' accounts may do.
func (h *Hub) updateAccounts(ctx context.Context, system *nats.Conn, machines ...Machine) error {
	for _, m := range machines {
		token, err := h.keys.machineJWT(m)
		if err != nil {
			return err
		}
		answer, err := ask[server.ServerAPIClaimUpdateResponse](ctx, system, "$SYS.REQ.CLAIMS.UPDATE", []byte(token))
		if err == nil && answer.Error != nil {
			err = errors.New(answer.Error.Description)
		}
		if err != nil {
			return fmt.Errorf("update the account of %s: %w", m.Name, err)
		}
	}
	return nil
}
