package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Errorf("%s is out of date (%v); run: make generate", path, err)
	}
}

func TestPublishedSchemaAgreesWithTheParser(t *testing.T) {
	text, err := JSONSchema()
	if err != nil {
		t.Fatal(err)
	}
	checkGenerated(t, "../../docs/config.schema.json", string(text))

	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	validator, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	values := []string{"null", "true", "-1", "0", "1", "2500", "0.5", `""`, `"deny"`, `["a"]`, "[1]", `{"codex": ["a"]}`, `{"x": []}`}
	for _, k := range allKeys() {
		for _, value := range values {
			document := `{"` + strings.ReplaceAll(k.name, ".", `": {"`) + `": ` + value + strings.Repeat("}", strings.Count(k.name, ".")+1)
			var instance any
			if err := json.Unmarshal([]byte(document), &instance); err != nil {
				t.Fatal(err)
			}
			problems, invalid := ParseConfig(Machine, []byte(document)).Problems, validator.Validate(instance)
			if (len(problems) > 0) != (invalid != nil) {
				t.Errorf("%s: the parser says %v, the schema %v", document, problems, invalid)
			}
		}
	}
}

func TestReferenceListsEveryKey(t *testing.T) {
	const intro = `# Configuration keys

Every key of ` + "`config.json`" + `. A dotted name stands for nested objects. [Policy](policy.md) explains the files, and
[config.schema.json](config.schema.json) gives the same keys to editors. Both are generated from the types, by
` + "`make generate`" + `.

The last column says what a project may do with the key before you accept its policy.

| Key | Default | Meaning | Unaccepted |
|---|---|---|---|
`
	unaccepted := map[string]string{
		"free": "any value", "on": "switch on", "off": "switch off", "lower": "lower", "cap": "set or lower", "higher": "raise",
		"later": "a later word", "add": "add items", "command": "nothing", "": "nothing",
	}
	page, defaults := intro, defaultConfig()
	for i, setting := range defaults.Settings() {
		k := allKeys()[i]
		meaning, allowed := k.tag.Get("doc"), unaccepted[k.tag.Get("trust")]
		if meaning == "" || allowed == "" {
			t.Errorf("%s lacks a doc tag or has an unknown trust tag", k.name)
		}
		if words := k.enum(); words != nil {
			meaning += " One of `\"" + strings.Join(words, "\"`, `\"") + "\"`."
		}
		if k.tag.Get("machine") == "only" {
			meaning += " Machine config only."
		}
		page += fmt.Sprintf("| `%s` | `%s` | %s | %s |\n", k.name, setting.Value, meaning, allowed)
	}
	checkGenerated(t, "../../docs/config.md", page)
}
