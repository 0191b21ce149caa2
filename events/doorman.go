package events

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Permissions alone do not make a reader: one in the log's own account could
// append by naming a log subject as the address for a reply. So each subscriber
// has an account of its own, which imports just the requests that read.
var readRequests = []string{
	"$JS.API.INFO", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.LIST", "$JS.API.STREAM.INFO.*",
	"$JS.API.STREAM.MSG.GET.*", "$JS.API.DIRECT.GET.>",
	"$JS.API.CONSUMER.NAMES.*", "$JS.API.CONSUMER.LIST.*", "$JS.API.CONSUMER.INFO.*.*",
	"$JS.API.CONSUMER.MSG.NEXT.*.*", "$JS.ACK.>",
}

// vettedRequests reach JetStream through vet. A push consumer would publish inside the log's account.
var vettedRequests = []string{"$JS.API.CONSUMER.CREATE.>", "$JS.API.CONSUMER.DURABLE.CREATE.>", "$JS.API.CONSUMER.DELETE.*.*"}

const (
	vetPrefix = "vet."
	// ownerKey is the consumer's metadata that names its subscriber.
	ownerKey       = "harness.subscriber"
	requestTimeout = 10 * time.Second
)

// doorman authenticates the server's clients: the log itself, and subscribers.
type doorman struct {
	password string
	admits   func(name, password string) bool
	log      *server.Account

	mu       sync.Mutex
	accounts map[string]*server.Account
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Check implements server.Authentication.
func (d *doorman) Check(client server.ClientAuthentication) bool {
	given := client.GetOpts()
	if sameSecret(given.Token, d.password) {
		client.RegisterUser(&server.User{Account: d.log})
		return true
	}
	d.mu.Lock()
	account := d.accounts[given.Username]
	d.mu.Unlock()
	if account == nil || !d.admits(given.Username, given.Password) {
		return false
	}
	client.RegisterUser(&server.User{Username: given.Username, Account: account, Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: slices.Concat(readRequests, vettedRequests)},
	}})
	return true
}

// prepareFor makes the accounts of the subscribers that have none yet.
func (e *embedded) prepareFor(subscribers []string) error {
	d := e.doorman
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.accounts == nil {
		for _, subject := range append([]string{vetPrefix + ">"}, readRequests...) {
			if err := d.log.AddServiceExportWithResponse(subject, server.Streamed, nil); err != nil {
				return err
			}
		}
		if _, err := e.bulk.Subscribe(vetPrefix+">", e.vet); err != nil {
			return err
		}
		d.accounts = map[string]*server.Account{}
	}
	for _, name := range subscribers {
		if d.accounts[name] != nil {
			continue
		}
		account, _ := e.server.LookupOrRegisterAccount("subscriber-" + name)
		var err error
		for _, subject := range readRequests {
			err = errors.Join(err, account.AddServiceImport(d.log, subject, subject))
		}
		for _, subject := range vettedRequests {
			err = errors.Join(err, account.AddServiceImport(d.log, subject, vetPrefix+name+"."+subject))
		}
		if err != nil {
			return err
		}
		d.accounts[name] = account
	}
	return e.bulk.Flush()
}

// vet passes on a subscriber's request to create or delete a consumer, if that is a pull consumer of its own.
func (e *embedded) vet(request *nats.Msg) {
	subscriber, subject, _ := strings.Cut(strings.TrimPrefix(request.Subject, vetPrefix), ".")
	body, err := e.vetted(subscriber, subject, request.Data)
	var reply *nats.Msg
	if err == nil {
		reply, err = e.bulk.Request(subject, body, requestTimeout)
	}
	if err == nil {
		body = reply.Data
	} else {
		body, _ = json.Marshal(server.ApiResponse{Error: &server.ApiError{Code: 403, Description: err.Error()}})
	}
	_ = request.Respond(body) // the subscriber has gone, or wanted no answer
}

func (e *embedded) vetted(subscriber, subject string, body []byte) ([]byte, error) {
	if names, deletes := strings.CutPrefix(subject, "$JS.API.CONSUMER.DELETE."); deletes {
		return nil, e.checkOwner(subscriber, names)
	}
	var create server.CreateConsumerRequest
	if err := json.Unmarshal(body, &create); err != nil {
		return nil, err
	}
	config := &create.Config
	if config.DeliverSubject != "" || config.Direct || config.Sourcing {
		return nil, errors.New("subscribers may create pull consumers only")
	}
	for _, name := range []string{config.Name, config.Durable} {
		if err := e.checkOwner(subscriber, create.Stream+"."+name); name != "" && err != nil {
			return nil, err
		}
	}
	if config.Metadata == nil {
		config.Metadata = map[string]string{}
	}
	config.Metadata[ownerKey] = subscriber
	return json.Marshal(create)
}

// checkOwner refuses a consumer, named as STREAM.CONSUMER, that exists and is another subscriber's.
func (e *embedded) checkOwner(subscriber, consumer string) error {
	if strings.Count(consumer, ".") != 1 || !server.IsValidPublishSubject(consumer) {
		return errors.New("that is not the name of a consumer")
	}
	reply, err := e.bulk.Request("$JS.API.CONSUMER.INFO."+consumer, nil, requestTimeout)
	if err != nil {
		return err
	}
	var info server.JSApiConsumerInfoResponse
	if err := json.Unmarshal(reply.Data, &info); err != nil {
		return err
	}
	if info.ConsumerInfo != nil && info.Config != nil && info.Config.Metadata[ownerKey] != subscriber {
		return errors.New("another subscriber has a consumer of that name")
	}
	return nil
}
