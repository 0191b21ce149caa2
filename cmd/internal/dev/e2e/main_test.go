//go:build e2e

package e2e

import (
	"log"
	"os"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// browserPrograms is where the browser driver is installed.
var browserPrograms string

func TestMain(m *testing.M) {
	var err error
	if browserPrograms, err = rig.Install("browser"); err != nil {
		log.Fatal(err)
	}
	os.Exit(rig.Main(m, rig.Build))
}
