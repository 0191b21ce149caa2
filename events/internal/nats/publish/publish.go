// Package publish appends records to an origin's stream, here or on a hub.
package publish

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/schema"
)

// Root is the first token of every event's subject.
const Root = "harness"

const maxTokenBytes = 96

// Subject is harness.ORIGIN.PROJECT.PROVIDER.KIND, with "-" for what the event lacks.
func Subject(h *schema.Header) string {
	kind := strings.Split(string(h.Kind[:min(len(h.Kind), maxTokenBytes)]), ".")
	tokens := append([]string{Root, h.Origin, h.Project, string(h.Provider)}, kind...)
	for i, token := range tokens {
		tokens[i] = cleanToken(token)
	}
	return strings.Join(tokens, ".")
}

// Subjects matches every event of an origin.
func Subjects(origin string) string { return Root + "." + origin + ".>" }

func cleanToken(token string) string {
	if token == "" {
		return "-"
	}
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '-':
			return r
		}
		return '_'
	}, token[:min(len(token), maxTokenBytes)])
}

// StreamConfig describes an origin's stream.
func StreamConfig(origin string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:               origin,
		Subjects:           []string{Subjects(origin)},
		Storage:            jetstream.FileStorage,
		Discard:            jetstream.DiscardNew,
		Duplicates:         time.Second,
		DenyDelete:         true,
		DenyPurge:          true,
		AllowDirect:        true,
		AllowAtomicPublish: true,
	}
}

// Message encodes a record for the stream of the origin that its header names.
func Message(h *schema.Header, r schema.Record) (*nats.Msg, error) {
	data, err := schema.Marshal(&r)
	return &nats.Msg{Subject: Subject(h), Data: data, Header: nats.Header{}}, err
}

// Each stores the messages one by one after the stream's message number last.
// Each is conditional on the one before, so only the last needs an answer.
func Each(ctx context.Context, conn *nats.Conn, last uint64, messages []*nats.Msg) error {
	for i, message := range messages {
		expect(message, last+uint64(i))
	}
	return send(ctx, conn, last, messages)
}

// Atomic stores all of the messages after the stream's message number last, or none.
func Atomic(ctx context.Context, conn *nats.Conn, last uint64, messages []*nats.Msg) error {
	// The headers are stored, so the id is no longer than it must be to tell batches in flight apart.
	id := []string{rand.Text()[:6]}
	for i, message := range messages {
		message.Header["Nats-Batch-Id"] = id
		message.Header["Nats-Batch-Sequence"] = []string{strconv.Itoa(i + 1)}
	}
	expect(messages[0], last)
	messages[len(messages)-1].Header["Nats-Batch-Commit"] = []string{"1"}
	return send(ctx, conn, last, messages)
}

func expect(message *nats.Msg, last uint64) {
	message.Header[jetstream.ExpectedLastSeqHeader] = []string{strconv.FormatUint(last, 10)}
}

func send(ctx context.Context, conn *nats.Conn, last uint64, messages []*nats.Msg) error {
	for _, message := range messages[:len(messages)-1] {
		if err := conn.PublishMsg(message); err != nil {
			return err
		}
	}
	stored, err := Request(ctx, conn, messages[len(messages)-1])
	if want := last + uint64(len(messages)); err == nil && stored != want {
		return fmt.Errorf("the stream stored message %d as number %d", want, stored)
	}
	return err
}

// Request stores one message and returns its number in the stream.
func Request(ctx context.Context, conn *nats.Conn, message *nats.Msg) (uint64, error) {
	reply, err := conn.RequestMsgWithContext(ctx, message)
	if err != nil {
		return 0, err
	}
	// Every hook waits for this, and the usual answer needs no JSON decoder.
	_, number, found := bytes.Cut(reply.Data, []byte(`"seq":`))
	if found && bytes.HasPrefix(reply.Data, []byte(`{"stream":`)) {
		if seq, err := strconv.ParseUint(string(bytes.TrimSuffix(number, []byte("}"))), 10, 64); err == nil {
			return seq, nil
		}
	}
	var ack struct {
		Error *jetstream.APIError `json:"error"`
		Seq   uint64              `json:"seq"`
	}
	if err := json.Unmarshal(reply.Data, &ack); err != nil {
		return 0, fmt.Errorf("unreadable acknowledgement: %w", err)
	}
	if ack.Error != nil {
		return 0, ack.Error
	}
	return ack.Seq, nil
}

// Fit says how many of the messages, at least one, make a batch within both bounds.
func Fit(messages []*nats.Msg, maxMessages, maxBytes int) int {
	messages = messages[:min(len(messages), maxMessages)]
	for i, message := range messages {
		maxBytes -= len(message.Data)
		if maxBytes < 0 {
			return max(i, 1)
		}
	}
	return len(messages)
}
