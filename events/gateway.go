package events

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events/atomicfile"
)

// Subscriber is a program that may read the log with a NATS client.
type Subscriber struct {
	Name string `json:"name"`
	// URL is the loopback address, without credentials.
	URL      string `json:"url"`
	User     string `json:"user"`
	Password string `json:"password,omitempty"`
	// Stream is the stream of this machine's own events. Each other origin has one named after it.
	Stream    string     `json:"stream"`
	Consumers []Consumer `json:"consumers"`
}

// Consumer is a cursor that a subscriber has made.
type Consumer struct {
	Name   string `json:"name"`
	Stream string `json:"stream"`
	// Position is the last that has been acknowledged, and Pending counts the events not yet delivered.
	Position uint64 `json:"position"`
	Pending  uint64 `json:"pending"`
}

// gatewayFile is what keys/subscribers holds.
type gatewayFile struct {
	Port      int               `json:"port"`
	Passwords map[string]string `json:"passwords"`
}

// Gateway lets subscribers reach the log's server on a loopback port. It listens only while there are any.
type Gateway struct {
	log *Log

	mu       sync.Mutex
	file     gatewayFile
	listener net.Listener
	conns    map[net.Conn]bool
	serving  sync.WaitGroup
}

// OpenGateway serves the log's subscribers until Close. If its port is taken
// it returns both a gateway and an error; Add and List then try the port again.
func (l *Log) OpenGateway() (*Gateway, error) {
	file, err := atomicfile.LoadJSON[gatewayFile](l.home.subscribers())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	g := &Gateway{log: l, file: file, conns: map[net.Conn]bool{}}
	l.gateway.Store(g)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(file.Passwords) == 0 {
		return g, nil
	}
	return g, g.listen()
}

func (l *Log) admits(name, password string) bool {
	g := l.gateway.Load()
	g.mu.Lock()
	defer g.mu.Unlock()
	known, ok := g.file.Passwords[name]
	return ok && sameSecret(known, password)
}

// CheckName accepts a name for a subscriber, a cursor or a machine, which must be safe in a file name and a subject.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%q will not do as a name: use up to 64 letters, digits, - and _", name)
	}
	return nil
}

// Add gives a subscriber its credentials. Adding it again returns the same ones.
func (g *Gateway) Add(name string) (Subscriber, error) {
	if err := CheckName(name); err != nil {
		return Subscriber{}, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.listen(); err != nil {
		return Subscriber{}, err
	}
	if g.file.Passwords[name] == "" {
		if err := g.save(func(passwords map[string]string) { passwords[name] = rand.Text() }); err != nil {
			return Subscriber{}, err
		}
	}
	s := g.describe(name)
	s.Password = g.file.Passwords[name]
	return s, nil
}

func (g *Gateway) save(change func(passwords map[string]string)) error {
	file := gatewayFile{Port: g.file.Port, Passwords: map[string]string{}}
	maps.Copy(file.Passwords, g.file.Passwords)
	change(file.Passwords)
	if err := atomicfile.SaveJSON(g.log.home.subscribers(), file); err != nil {
		return err
	}
	g.file = file
	return nil
}

func (g *Gateway) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(g.file.Port)) }

func (g *Gateway) describe(name string) Subscriber {
	address := url.URL{Scheme: "nats", Host: g.address()}
	return Subscriber{Name: name, URL: address.String(), User: name, Stream: g.log.origin, Consumers: []Consumer{}}
}

// List describes the subscribers and their consumers, without passwords.
func (g *Gateway) List(ctx context.Context) ([]Subscriber, error) {
	g.mu.Lock()
	all := []Subscriber{}
	for _, name := range slices.Sorted(maps.Keys(g.file.Passwords)) {
		all = append(all, g.describe(name))
	}
	var err error
	if len(all) > 0 {
		err = g.listen()
	}
	g.mu.Unlock()
	if err != nil || len(all) == 0 {
		return all, err
	}
	return all, g.eachConsumer(ctx, func(_ jetstream.Stream, c *jetstream.ConsumerInfo) error {
		if i := slices.IndexFunc(all, func(s Subscriber) bool { return s.Name == c.Config.Metadata[ownerKey] }); i >= 0 {
			all[i].Consumers = append(all[i].Consumers, Consumer{Name: c.Name, Stream: c.Stream, Position: c.AckFloor.Stream, Pending: c.NumPending})
		}
		return nil
	})
}

// Remove ends a subscriber's access at once, and deletes its consumers. The others are made to connect again.
func (g *Gateway) Remove(ctx context.Context, name string) error {
	g.mu.Lock()
	err := fmt.Errorf("there is no subscriber %q: `harness subscribers list` shows them", name)
	if g.file.Passwords[name] != "" {
		if err = g.save(func(passwords map[string]string) { delete(passwords, name) }); err == nil {
			g.hangUp(len(g.file.Passwords) == 0)
		}
	}
	g.mu.Unlock()
	if err != nil {
		return err
	}
	return g.eachConsumer(ctx, func(s jetstream.Stream, c *jetstream.ConsumerInfo) error {
		if c.Config.Metadata[ownerKey] != name {
			return nil
		}
		return s.DeleteConsumer(ctx, c.Name)
	})
}

func (g *Gateway) eachConsumer(ctx context.Context, visit func(jetstream.Stream, *jetstream.ConsumerInfo) error) error {
	return g.log.withServer(func(e *embedded) error {
		js, err := jetstream.New(e.bulk)
		if err != nil {
			return err
		}
		for _, held := range g.log.allStreams() {
			s, err := js.Stream(ctx, held.origin)
			if err != nil {
				return err
			}
			consumers := s.ListConsumers(ctx)
			for c := range consumers.Info() {
				err = errors.Join(err, visit(s, c))
			}
			if err := errors.Join(err, consumers.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Log) withServer(use func(*embedded) error) error {
	l.serving.RLock()
	defer l.serving.RUnlock()
	if l.server == nil {
		return errors.Join(l.Damage(), ErrClosed)
	}
	return use(l.server)
}
