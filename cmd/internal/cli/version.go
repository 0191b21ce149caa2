package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/schema"
)

// release is set by the linker in a release build.
var release string

type version struct {
	Version  string `json:"version"`
	Format   int    `json:"format"`
	Rules    int    `json:"rules"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func currentVersion() version {
	module := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return version{cmp.Or(release, module, "dev"), schema.Format, decide.Version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", GroupID: groupMaintain, Short: "Print the versions of the program, its stored format and its rules",
		RunE: func(*cobra.Command, []string) error {
			return present(a, currentVersion(), func(s *show.Screen, v version) {
				s.Linef("harness %s (format %d, rules %d, %s, %s)", v.Version, v.Format, v.Rules, v.Go, v.Platform)
			})
		},
	}
}
