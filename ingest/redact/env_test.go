package redact

import (
	"strings"
	"testing"
)

const envFile = `# The shop.
PORT=3000
DEBUG=true
BIND=127.0.0.1:8080
API=http://localhost:4000/v1
NODE_ENV=development
export FLAVOUR = "marzipan" # sweet
DB_USER=shopkeeper
DB_PASSWORD='c0rrect "horse"&'
CACHE_PASSWORD=shopkeeper
LOCAL_PASSWORD=postgres
SMTP_PASS=nougat
TEMPLATE_SECRET=liquorice
DOOR_PIN=482193
TOKEN_TTL=3600
QUEUE=amqp://app:fudge%21bar@localhost/
# OLD_SECRET=praline7
NOTE="first line
second line"
`

func knowingEnvFile() *Redactor {
	return testRedactor.Knowing(ValuesIn(".env", strings.ReplaceAll(envFile, "\n", "\r\n"), "TEMPLATE_SECRET=liquorice\n"))
}

func TestAnEnvFileShowsOnlyHarmlessValues(t *testing.T) {
	const want = `# The shop.
PORT=3000
DEBUG=true
BIND=127.0.0.1:8080
API=http://localhost:4000/v1
NODE_ENV=«env-value»
export FLAVOUR = "«env-value»" # sweet
DB_USER=«env-value»
DB_PASSWORD='«secret»'
CACHE_PASSWORD=«secret»
LOCAL_PASSWORD=«secret»
SMTP_PASS=«secret»
TEMPLATE_SECRET=«secret»
DOOR_PIN=«secret»
TOKEN_TTL=3600
QUEUE=«env-value»
# OLD_SECRET=«secret»
NOTE="«env-value»
«secret»"
`
	for _, lineStart := range []string{"", "     7\t", "apps/web/.env:7:", "+"} {
		frame := func(text string) string { return lineStart + strings.ReplaceAll(text, "\n", "\r\n"+lineStart) }
		masked := knowingEnvFile().Mask(frame(envFile), ForModel|EnvFile, nil)
		if got := outline(masked); got != frame(want) {
			t.Errorf("after %q:\n%s", lineStart, got)
		}
	}
}

func TestKnownValuesAreMaskedWhereverTheyTurnUp(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{`login failed for c0rrect "horse"&.`, "login failed for «secret»."},
		{`{"p":"c0rrect \"horse\"\u0026"} ?p=c0rrect+%22horse%22%26`, `{"p":"«secret»"} ?p=«secret»`},
		{`nougat\nnougat -pnougat bm91Z2F0`, `«secret»\n«secret» -p«secret» «secret»`},
		{"fudge!bar 482193 praline7", "«secret» «secret» «secret»"},
		{"nougatine 14821930", "nougatine 14821930"},
		{"development 3000 shopkeeper postgres liquorice second line", "development 3000 shopkeeper postgres liquorice second line"},
	} {
		if got := outline(knowingEnvFile().Mask(c.text, ForModel, nil)); got != c.want {
			t.Errorf("%q gives %q, want %q", c.text, got, c.want)
		}
	}
}

func TestValuesOfLoginFiles(t *testing.T) {
	for name, content := range map[string]string{
		".netrc": "machine h login me password praline7\n", ".pgpass": "h:5432:shop:me:praline7\n",
		".npmrc": "//registry.test/:_authToken=praline7\n", ".git-credentials": "https://me:praline7@h\n",
	} {
		if got := outline(testRedactor.Knowing(ValuesIn(name, content, "")).Stored("me praline7")); got != "me «secret»" {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add(envFile)
	f.Add("A=\"\nB= #\n=\nC='x' y\nSECRET=REDACTED\n.env:1:D=`")
	f.Fuzz(func(t *testing.T, text string) {
		masked := testRedactor.Knowing(ValuesIn(".env", text, "")).Mask(text, ForModel|EnvFile, nil)
		if !strings.Contains(text, pemBegin) && strings.Count(masked, "\n") != strings.Count(text, "\n") {
			t.Errorf("lines were lost:\n%q\n%q", text, masked)
		}
	})
}
