package embedded

import (
	"crypto/subtle"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
)

// authenticator admits the log's own connections by a token that never leaves the process.
// It leaves every other client to the subscribers' authenticator, and refuses them while there is none.
type authenticator struct {
	token   string
	account *server.Account

	mu          sync.Mutex
	subscribers server.Authentication
}

// Check implements server.Authentication.
func (a *authenticator) Check(client server.ClientAuthentication) bool {
	if subtle.ConstantTimeCompare([]byte(client.GetOpts().Token), []byte(a.token)) == 1 {
		client.RegisterUser(&server.User{Account: a.account})
		return true
	}
	a.mu.Lock()
	subscribers := a.subscribers
	a.mu.Unlock()
	return subscribers != nil && subscribers.Check(client)
}

// AuthenticateSubscribers has every client but the log itself checked by subscribers.
func (s *Server) AuthenticateSubscribers(subscribers server.Authentication) {
	s.auth.mu.Lock()
	defer s.auth.mu.Unlock()
	s.auth.subscribers = subscribers
}
