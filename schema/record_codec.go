package schema

import "github.com/vmihailenco/msgpack/v5"

// Every event's header and record are encoded on the single writer, so they
// are spared reflection. These give the same bytes as their struct tags do.

// fieldWriter writes a map's fields, leaving out the empty optional ones, and keeps the first error.
type fieldWriter struct {
	*msgpack.Encoder
	err error
}

func startMap(e *msgpack.Encoder, fields int, optionalLengths ...int) fieldWriter {
	for _, length := range optionalLengths {
		fields += min(length, 1)
	}
	return fieldWriter{e, e.EncodeMapLen(fields)}
}

func (w *fieldWriter) name(name string) bool {
	if w.err == nil {
		w.err = w.EncodeString(name)
	}
	return w.err == nil
}

func (w *fieldWriter) text(name, value string, optional bool) {
	if (value != "" || !optional) && w.name(name) {
		w.err = w.EncodeString(value)
	}
}

func (w *fieldWriter) bytes(name string, value []byte, optional bool) {
	if (len(value) > 0 || !optional) && w.name(name) {
		w.err = w.EncodeBytes(value)
	}
}

func (w *fieldWriter) number(name string, value uint64) {
	if w.name(name) {
		w.err = w.EncodeUint(value)
	}
}

func (w *fieldWriter) time(name string, value Time) {
	if w.name(name) {
		w.err = w.EncodeInt(int64(value))
	}
}

const (
	required = false
	optional = true
)

// EncodeMsgpack implements msgpack.CustomEncoder.
func (r *Record) EncodeMsgpack(e *msgpack.Encoder) error {
	w := startMap(e, 1, len(r.Facts), len(r.Salt), len(r.Text))
	w.bytes("header", r.Header, required)
	w.bytes("facts", r.Facts, optional)
	w.bytes("salt", r.Salt, optional)
	w.bytes("text", r.Text, optional)
	return w.err
}

// storedHeader keeps the encoder off Header, from which Event would inherit it.
type storedHeader Header

func (h *storedHeader) EncodeMsgpack(e *msgpack.Encoder) error {
	w := startMap(e, 8, len(h.Provider), len(h.Project), len(h.Worktree), len(h.Session), len(h.Scope),
		len(h.Delivery), len(h.Prev), len(h.TextHash))
	w.number("v", uint64(h.Format))
	w.text("origin", h.Origin, required)
	w.number("seq", h.Seq)
	w.text("kind", string(h.Kind), required)
	w.text("source", string(h.Source), required)
	w.text("provider", string(h.Provider), optional)
	w.time("time", h.Time)
	w.time("recorded", h.Recorded)
	w.text("project", h.Project, optional)
	w.text("worktree", h.Worktree, optional)
	w.text("session", h.Session, optional)
	w.text("scope", h.Scope, optional)
	w.bytes("delivery", h.Delivery, optional)
	w.bytes("prev", h.Prev, optional)
	w.bytes("facts", h.FactsHash, required)
	w.bytes("text", h.TextHash, optional)
	return w.err
}
