package shell

import (
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// EncodeMsgpack stores a literal word as a bare string, and any other as [text, state].
func (w Word) EncodeMsgpack(e *msgpack.Encoder) error {
	if w.State == Literal {
		return e.EncodeString(w.Text)
	}
	return errors.Join(e.EncodeArrayLen(2), e.EncodeString(w.Text), e.EncodeUint(uint64(w.State)))
}

// DecodeMsgpack implements msgpack.CustomDecoder.
func (w *Word) DecodeMsgpack(d *msgpack.Decoder) error {
	code, err := d.PeekCode()
	if err != nil {
		return err
	}
	if msgpcode.IsString(code) {
		w.State = Literal
		w.Text, err = d.DecodeString()
		return err
	}
	if items, err := d.DecodeArrayLen(); err != nil || items != 2 {
		return errors.Join(fmt.Errorf("a word has %d parts, not 2", items), err)
	}
	return d.DecodeMulti(&w.Text, &w.State)
}

// reflected is a Command without its EncodeMsgpack.
type reflected Command

// EncodeMsgpack writes what the struct tags describe. It spells out the usual
// command, since a long script has tens of thousands and reflection is slow.
func (c *Command) EncodeMsgpack(e *msgpack.Encoder) error {
	if c.Local || c.Wrappers != nil || c.Dir != nil || !c.Code.IsZero() || c.Mentions != nil ||
		c.Assigned || c.Statement != "" || c.Server != "" {
		return e.Encode((*reflected)(c))
	}
	fields := 1
	for _, present := range [...]bool{len(c.Args) > 0, len(c.Redirects) > 0, !c.Input.IsZero()} {
		if present {
			fields++
		}
	}
	err := errors.Join(e.EncodeMapLen(fields), e.EncodeString("p"), e.EncodeString(c.Program))
	if len(c.Args) > 0 {
		err = errors.Join(err, e.EncodeString("a"), e.EncodeArrayLen(len(c.Args)))
		for _, arg := range c.Args {
			err = errors.Join(err, arg.EncodeMsgpack(e))
		}
	}
	if len(c.Redirects) > 0 {
		err = errors.Join(err, e.EncodeString("r"), e.Encode(c.Redirects))
	}
	if !c.Input.IsZero() {
		err = errors.Join(err, e.EncodeString("i"), e.EncodeMapLen(2),
			e.EncodeString("f"), e.EncodeInt(int64(c.Input.From)), e.EncodeString("t"), e.EncodeInt(int64(c.Input.To)))
	}
	return err
}
