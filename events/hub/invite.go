package hub

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/keys"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

const tokenPrefix = "harness1_"

// Invitation is a token that has not been used.
type Invitation struct {
	Name    string      `json:"name"`
	Expires schema.Time `json:"expires"`
	// ID is the NATS user that the token logs in as.
	ID string `json:"id"`
}

func (i Invitation) expired() bool { return i.Expires < schema.At(time.Now()) }

// token is what an invited machine is given. Its credential can do nothing but ask to join.
type token struct {
	Address    Address     `msgpack:"hub"`
	Credential credential  `msgpack:"as"`
	Expires    schema.Time `msgpack:"expires"`
}

func parseToken(text string) (t token, err error) {
	// A token may have been wrapped or quoted on its way.
	text = string(plaintext.Decode([]byte(text)))
	text = strings.Join(strings.Fields(text), "")
	text = strings.Trim(text, "\"'`")
	text, hasPrefix := strings.CutPrefix(text, tokenPrefix)
	data, err := base64.RawURLEncoding.DecodeString(text)
	decoded := hasPrefix && err == nil && schema.Unmarshal(data, &t) == nil
	if !decoded || t.Credential.Seed.public() == "" || len(t.Address.URLs) == 0 {
		return t, errors.New("that is not a whole join token: get one from `harness hub invite NAME` on the hub")
	}
	return t, nil
}

func inboxOf(user string) string { return "_INBOX_" + user }

// Invite returns a token with which one machine can join under the given name, once, within its lifetime.
func (h *Hub) Invite(name string, lifetime time.Duration) (string, error) {
	s, err := h.site()
	if err := errors.Join(events.CheckName(name), err); err != nil {
		return "", err
	}
	t := token{Address: s.Address, Expires: schema.At(time.Now().Add(lifetime))}
	if t.Credential.Seed, err = newSeed(nkeys.CreateUser); err != nil {
		return "", err
	}
	id := t.Credential.Seed.public()
	t.Credential.JWT, err = userJWT(h.keys.Lobby, id, func(claims *jwt.UserClaims) {
		claims.Expires = t.Expires.Std().Unix() + 1
		claims.Pub.Allow.Add(joinPrefix + id)
		claims.Sub.Allow.Add(inboxOf(id) + ".>")
	})
	if err != nil {
		return "", err
	}
	data, err := schema.Marshal(&t)
	if err != nil {
		return "", err
	}
	if err := atomicfile.SaveJSON(h.invitePath(id), Invitation{Name: name, Expires: t.Expires, ID: id}); err != nil {
		return "", fmt.Errorf("save the invitation: %w", err)
	}
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(data), nil
}

func (h *Hub) invitePath(id string) string { return h.path(invitesDir, id+".json") }

// Invitations lists the tokens that can still be used.
func (h *Hub) Invitations() ([]Invitation, error) {
	all, err := loadAll[Invitation](h.path(invitesDir))
	slices.SortFunc(all, func(a, b Invitation) int { return a.Expires.Std().Compare(b.Expires.Std()) })
	return slices.DeleteFunc(all, Invitation.expired), err
}

func (h *Hub) withdraw(name string) (count int, err error) {
	all, err := h.Invitations()
	for _, invitation := range all {
		if invitation.Name == name {
			err = errors.Join(err, atomicfile.Remove(h.invitePath(invitation.ID)))
			count++
		}
	}
	return count, err
}

// joinRequest proves that a machine holds an origin's key, and names the NATS user that it wants to be.
type joinRequest struct {
	Origin    string         `json:"origin"`
	Key       []byte         `json:"key"`
	Lineage   events.Lineage `json:"lineage,omitempty"`
	User      string         `json:"user"`
	Signature []byte         `json:"signature"`
}

func (r *joinRequest) message(invitation string) []byte {
	return fmt.Appendf(nil, "harness hub join\n%s\n%s\n%s\n", invitation, r.Origin, r.User)
}

func (r *joinRequest) valid(invitation string) bool {
	return events.ValidOrigin(r.Origin) && keys.Verify(r.Key, r.message(invitation), r.Signature)
}

type joinAnswer struct {
	Name    string `json:"name,omitempty"`
	JWT     string `json:"jwt,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// answerJoin is called for one request at a time.
func (s *service) answerJoin(ctx context.Context, m *nats.Msg) {
	id := strings.TrimPrefix(m.Subject, joinPrefix)
	if !strings.HasPrefix(m.Reply, inboxOf(id)+".") {
		return
	}
	answer, err := s.enrol(ctx, id, m.Data)
	if err != nil {
		answer = joinAnswer{Refusal: err.Error()}
	}
	data, err := json.Marshal(answer)
	if err == nil {
		err = m.Respond(data)
	}
	if err != nil {
		slog.Error("a machine that asked to join got no answer", "cause", err)
	}
}

// enrol spends an invitation on an account for the machine, and makes its origin's streams.
func (s *service) enrol(ctx context.Context, id string, body []byte) (answer joinAnswer, err error) {
	invitation, err := atomicfile.LoadJSON[Invitation](s.invitePath(id))
	if errors.Is(err, os.ErrNotExist) || (err == nil && invitation.expired()) {
		return answer, errors.New("the token has been used, was withdrawn or has expired: ask for another")
	} else if err != nil {
		return answer, err
	}
	var request joinRequest
	if json.Unmarshal(body, &request) != nil || !request.valid(id) {
		return answer, errors.New("the request to join is not valid")
	}
	replaced, err := s.replacedBy(invitation.Name, &request)
	if err != nil {
		return answer, err
	}
	// The account's key is dropped after this one use, so the account can never have another user.
	account, err := newSeed(nkeys.CreateAccount)
	if err != nil {
		return answer, err
	}
	answer.Name = invitation.Name
	if answer.JWT, err = userJWT(account, request.User, nil); err != nil {
		return answer, err
	}
	if err := s.ensureStreams(ctx, originConfigs(request.Origin)); err != nil {
		return answer, err
	}
	if err := errors.Join(os.Remove(s.invitePath(id)), atomicfile.SyncDir(s.path(invitesDir))); err != nil {
		return answer, err
	}
	changed := append(replaced, Machine{
		Name: invitation.Name, Origin: request.Origin, Key: request.Key, Account: account.public(), Joined: schema.At(time.Now()),
	})
	for _, m := range changed {
		if err := s.saveMachine(m); err != nil {
			return answer, err
		}
	}
	return answer, s.updateAccounts(ctx, s.system, changed...)
}

// replacedBy returns the records of the origin's earlier credentials, changed to revoked but not yet saved.
// It refuses a request that is not made with the origin's key, or that takes another machine's name.
func (s *service) replacedBy(name string, request *joinRequest) (replaced []Machine, err error) {
	machines, err := s.Machines()
	for _, m := range machines {
		switch same := m.Origin == request.Origin; {
		case same && !request.Lineage.Leads(m.Origin, m.Key, request.Key):
			return nil, fmt.Errorf("origin %s has joined before with another key", m.Origin)
		case m.Revoked != 0:
			// It stands in nobody's way.
		case same:
			m.Revoked = schema.At(time.Now())
			replaced = append(replaced, m)
		case m.Name == name:
			return nil, fmt.Errorf("another machine is named %q: revoke it on the hub, or ask for a token with another name", name)
		}
	}
	return replaced, err
}
