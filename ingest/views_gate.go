package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/projections/turns"
)

var gateViews = []projections.View{turns.View, memory.View}
