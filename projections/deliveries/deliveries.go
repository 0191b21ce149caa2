// Package deliveries is the view that makes a report count once, however often it is delivered.
package deliveries

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

const name = "deliveries"

// View folds delivery keys.
var View = projections.View{Name: name, Version: 1, Fold: fold}

// logged maps an origin and a delivery key to the sequence of the event that carried it.
var logged = projections.NewTable[uint64](name, "key")

func fold(w *projections.Writer, e *schema.Event) {
	if len(e.Delivery) > 0 {
		logged.Put(w, projections.Key(e.Origin, string(e.Delivery)), e.Seq)
	}
}

// Find returns the sequence of the origin's event with this delivery key.
func Find(r projections.Reader, origin string, key []byte) (seq uint64, found bool) {
	if len(key) == 0 {
		return 0, false
	}
	return logged.Get(r, projections.Key(origin, string(key)))
}
