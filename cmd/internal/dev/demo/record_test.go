//go:build e2e

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m, rig.Build)) }

const shop = `
-- go.mod --
module shop

go 1.22
-- cart/cart.go --
package cart

func Total(prices, counts []int) (total int) {
	for i := range prices {
		total = prices[i]
	}
	return total
}
-- cart/cart_test.go --
package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]int{250, 100}, []int{2, 1}); got != 600 {
		t.Fatalf("total is %d, want 600", got)
	}
}
-- checkout/checkout_test.go --
package checkout

import "testing"

func TestPay(t *testing.T) { t.Fatal("the payment gateway does not answer") }
`

// TestRecord writes recording.txtar anew, by having the real clients work through scripts.
func TestRecord(t *testing.T) {
	w := rig.New(t)
	for _, file := range txtar.Parse([]byte(shop)).Files {
		w.Put(file.Name, string(file.Data))
	}
	w.Sh("git add . && git commit -qm 'Add the cart'")
	w.Setup()
	tapHooks(w)
	playScripts(w)
	w.CheckSpend()

	// The last session stops at its question, which nobody was there to answer.
	hooks := w.File(filepath.Join(w.Home, hooksFile))
	question := strings.LastIndex(hooks, `"PermissionRequest"`)
	if question < 0 {
		t.Fatalf("no session asked for permission:\n%s", hooks)
	}
	hooks = hooks[:question+strings.IndexByte(hooks[question:], '\n')+1]

	archive := txtar.Archive{
		Comment: []byte(time.Now().UTC().Format(time.RFC3339) + "\nReal clients, answered by a scripted model. Made by `go generate`.\n"),
		Files:   []txtar.File{{Name: hooksFile, Data: []byte(hooks)}},
	}
	err := fs.WalkDir(os.DirFS(w.Home), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case slices.Contains([]string{".harness", ".cache", ".git"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, ".jsonl"):
			archive.Files = append(archive.Files, txtar.File{Name: path, Data: withoutBoilerplate(w.File(filepath.Join(w.Home, path)))})
		case strings.HasPrefix(path, "shop/") && !entry.IsDir(), path == ".gemini/tmp/shop/.project_root":
			archive.Files = append(archive.Files, txtar.File{Name: path, Data: []byte(w.File(filepath.Join(w.Home, path)))})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	dashed := strings.NewReplacer("/", "-").Replace
	anywhere := strings.NewReplacer(w.Home, recordedHome, dashed(w.Home), dashed(recordedHome), w.Root, "", w.Bin, "/usr/local/bin")
	if err := os.WriteFile("recording.txtar", []byte(anywhere.Replace(string(txtar.Format(&archive)))), 0o600); err != nil {
		t.Fatal(err)
	}
}

// tapHooks has every payload copied to hooksFile on its way to harness.
func tapHooks(w *rig.World) {
	hook := filepath.Join(w.Bin, "harness-hook")
	tap := filepath.Join(w.Root, "tap")
	w.Put(tap, "#!/bin/sh\npayload=$(cat)\nprintf '%s %s\\n' \"$1\" \"$payload\" >>"+filepath.Join(w.Home, hooksFile)+
		"\nprintf %s \"$payload\" | "+hook+" \"$1\"\n")
	w.Sh("chmod +x " + tap)
	for _, settings := range []string{".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"} {
		path := filepath.Join(w.Home, settings)
		w.Put(path, strings.ReplaceAll(w.File(path), hook, tap))
	}
}

func playScripts(w *rig.World) {
	testCart := rig.Shell("go test ./cart")
	testCheckout := rig.Shell("go test ./checkout")
	w.Run(rig.Gemini, "Explain how the cart total is worked out", sized(
		rig.Read("cart/cart.go"),
		rig.Say("Total keeps only the last price, and ignores the counts. That looks like a bug."),
	)...)
	w.Start(rig.Claude, "Fix the cart total when an item is added twice", sized(
		rig.Delegate("Find every caller of Total", sized(rig.Shell("git grep -n 'Total('"), rig.Say("Only its test calls it."))...),
		rig.Read("cart/cart.go"),
		rig.Read(".netrc"),
		rig.Edit("cart/cart.go", "\t\ttotal = prices[i]", "\t\ttotal += prices[i]"),
		testCart,
		rig.Quota(),
	)...).Wait()
	w.Start(rig.Codex, "Carry on with the cart total where Claude left off", sized(
		rig.Edit("cart/cart.go", "\t\ttotal += prices[i]", "\t\ttotal += prices[i] * counts[i]"),
		testCart,
		rig.Write("cart/doc.go", "// Package cart adds up an order.\npackage cart\n"),
		rig.Shell("git push --force origin main"),
		rig.Hang(),
	)...).Hung().Kill()
	w.Start(rig.Gemini, "Make the checkout tests pass", sized(
		testCheckout,
		rig.Write("checkout/retry.go", "package checkout\n\nconst retries = 3\n"),
		testCheckout,
		rig.Edit("checkout/retry.go", "const retries = 3", "const retries = 10"),
		testCheckout,
		rig.Hang(),
	)...).Hung().Kill()
	w.Start(rig.Claude, "Add coupon codes, with the rules from the pricing service", sized(
		rig.Read("README.md"),
		rig.Write("coupon/coupon.go", "package coupon\n\ntype Code string\n"),
		rig.Tool("WebFetch", rig.Args{"url": "https://pricing.example/rules", "prompt": "List the rules for coupons"}),
		rig.Hang(),
	)...).Hung().Kill()
}

// sized gives steps the token counts of a conversation that grows.
func sized(steps ...rig.Step) []rig.Step {
	for i := range steps {
		n := int64(i)
		steps[i] = steps[i].Costing(rig.Tokens{
			Input: 2400 + 310*n, Output: 900 + 270*(n%3), CacheRead: 38_000 + 9100*n, CacheWrite: 6200 + 400*n,
		})
	}
	return steps
}

// withoutBoilerplate drops the clients' own instructions and bookkeeping, which are most of a transcript.
func withoutBoilerplate(transcript string) []byte {
	var kept []byte
	for line := range strings.Lines(transcript) {
		if instructions := gjson.Get(line, "payload.base_instructions"); instructions.Exists() {
			line = strings.Replace(line, instructions.Raw, "null", 1)
		}
		const longestOwnLine = 3000
		if len(line) <= longestOwnLine && gjson.Get(line, "type").Str != "attachment" && gjson.Get(line, "payload.role").Str != "developer" {
			kept = append(kept, line...)
		}
	}
	return kept
}
