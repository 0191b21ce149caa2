package cursor

import "github.com/harness/harness/ingest/provider"

// Launcher names Cursor's key, so that it is kept from other clients. Cursor itself is not run.
func Launcher() provider.Launcher {
	return provider.Launcher{KeyVariables: []string{"CURSOR_API_KEY"}}
}
