// Package toy is the adapter for a client that does not exist. It is the worked example of docs/adding-a-client.md,
// and its test proves that a client needs no code outside its package.
//
// It is unlike the real clients on purpose: it takes a plugin instead of command hooks, and it changes its store in place.
package toy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// Name is the client's name in events and commands.
const Name schema.Provider = "toy"

// Adapter describes the client to harness.
func Adapter() *provider.Adapter {
	return &provider.Adapter{
		Name:   Name,
		Title:  "Toy",
		Parse:  parseHook,
		Wiring: wiring,
		Sources: &provider.Sources{
			Roots:      func(userHome string, _ provider.Getenv) []string { return []string{filepath.Join(userHome, ".toy")} },
			Named:      func(path string) bool { return filepath.Base(path) == "usage.db" },
			Recognises: func(_, line string) bool { return strings.HasPrefix(line, storeHeader) },
			Open:       openStore,
		},
	}
}

func wiring(site provider.Site) provider.Wiring {
	const source = "// %s\nexport const hook = [%s, %q];\n"
	plugin := provider.WholeFile{
		What:    "plugin",
		Content: fmt.Appendf(nil, source, provider.WholeFileNotice, adapterkit.Encode(site.HookProgram), Name),
	}
	return provider.Wiring{
		UserDir: filepath.Join(site.UserHome, ".toy"),
		Hooks:   provider.File{Path: filepath.Join(cmp.Or(site.Project, site.UserHome), ".toy", "harness.js"), Whole: &plugin},
	}
}

func parseHook(payload []byte, _ provider.Getenv) ([]provider.Report, provider.ReplyFunc, error) {
	p, name, err := adapterkit.ReadPayload(payload)
	if err != nil {
		return nil, nil, err
	}
	var event adapterkit.Event
	if name == "command" {
		event = adapterkit.Event{Kind: schema.ShellBefore, Can: schema.CanDeny, Read: readCommand}
	}
	report := adapterkit.NewHookReport(Name, p, name)
	event.Finish(p, &report)
	reply := func(reply provider.Reply) []byte {
		reply = adapterkit.Allowed(reply, event.Can)
		if reply.Verdict == schema.Deny {
			return adapterkit.Encode(map[string]string{"refuse": reply.Text})
		}
		return []byte(adapterkit.NoObjection)
	}
	return []provider.Report{report}, reply, nil
}

func readCommand(p *adapterkit.Payload, r *provider.Report) {
	adapterkit.Call(r, schema.ToolShell, "sh", p.Word("id"))
	r.Text.Command = p.Text("line")
}
