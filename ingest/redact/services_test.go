package redact

import (
	encoding "encoding/base64"
	"strings"
	"testing"
)

const hexDigits = "0123456789abcdef"

// madeUpKeys gives keys in their services' formats, which differ with the seed.
func madeUpKeys(seed uint64) []struct{ kind, key string } {
	mixed := func(n int) string { seed += 1000; return random(seed, base62, n) }
	safe := func(n int) string { seed += 1000; return random(seed, base62+"-_", n-1) + "A" }
	hex := func(n int) string { seed += 1000; return random(seed, hexDigits, n) }
	return []struct{ kind, key string }{
		{"api-key", "sk" + "-sp-" + mixed(20) + "." + mixed(32)},
		{"openrouter-key", "sk" + "-or-v1-" + hex(64)},
		{"openai-key", "sk" + "-" + hex(32)},
		{"huggingface-token", "hf" + "_" + random(seed, base62[:52], 34)},
		{"groq-key", "gsk" + "_" + mixed(52)},
		{"sendgrid-key", "SG" + "." + safe(22) + "." + safe(43)},
		{"twilio-key", "SK" + hex(32)},
		{"digitalocean-token", "dop" + "_v1_" + hex(64)},
		{"pypi-token", "pypi" + "-AgEIcHlwaS5vcmc" + safe(70)},
		{"vault-token", "hvs" + "." + safe(95)},
		{"doppler-token", "dp" + ".pt." + mixed(43)},
		{"doppler-token", "dp" + ".st.dev." + mixed(43)},
		{"dynatrace-token", "dt0c01" + "." + strings.ToUpper(mixed(24)+"."+mixed(64))},
		{"openshift-token", "sha256" + "~" + safe(43)},
		{"google-key", "ya29" + ".a0" + safe(120)},
		{"gitlab-token", "gl" + "pat-" + safe(40) + ".01" + hex(7)},
		{"shopify-token", "shp" + "at_" + hex(32)},
		{"databricks-token", "da" + "pi" + hex(32)},
		{"linear-key", "lin" + "_api_" + mixed(40)},
		{"mailgun-key", "key" + "-" + hex(32)},
		{"mailchimp-key", hex(32) + "-us" + "14"},
		{"telegram-token", "7204816395" + ":AA" + safe(33)},
		{"discord-token", "M" + mixed(25) + "." + safe(6) + "." + safe(38)},
		{"terraform-token", mixed(14) + ".atlas" + "v1." + mixed(67)},
		{"azure-secret", mixed(3) + "8Q" + "~" + mixed(34)},
		{"airtable-token", "pat" + mixed(14) + "." + hex(64)},
		{"age-key", "AGE-SECRET" + "-KEY-1" + strings.ToUpper(mixed(58))},
	}
}

func TestKeysOfServicesAreMaskedWhole(t *testing.T) {
	for seed := range uint64(50) {
		for _, c := range madeUpKeys(seed) {
			for _, frame := range []string{"§", "created §.", `{"a":"x\n§\n"}`, "Bearer §, then", "auth:§"} {
				text, want := strings.Replace(frame, "§", c.key, 1), strings.Replace(frame, "§", "«"+c.kind+"»", 1)
				for _, level := range []Level{Shaped, ForModel, Everything} {
					if got := outline(testRedactor.Mask(text, level, nil)); got != want {
						t.Fatalf("seed %d, level %d: %q gives %q, want %q", seed, level, text, got, want)
					}
				}
			}
		}
	}
}

// A row that an earlier one shadows, or that the scan never reaches, would fail here.
func TestEveryShapeIsReached(t *testing.T) {
	for _, s := range shapes {
		alphabet := strings.Map(func(c rune) rune {
			if is(byte(c), s.body) {
				return c
			}
			return -1
		}, base62)
		for prefix := range strings.FieldsSeq(s.prefixes) {
			key := prefix + random(11, alphabet, s.minBody)
			if got := testRedactor.Mask("a "+key+" b", ForModel, nil); !isPlaceholder(got[2 : len(got)-2]) {
				t.Errorf("%s: %q", s.kind, got)
			}
		}
	}
}

func TestPasswordsThatOnlyTheirPlaceGivesAway(t *testing.T) {
	for _, frame := range []string{
		"mysql -uroot -p§ shop", "mysqldump -h db -p'§' shop", "sshpass -p § ssh -p 2222 host", "docker login -u me -p § ghcr.io",
		"docker login \\\n  -p § ghcr.io", "redis-cli -h cache -a § ping", "sqlcmd -S db -P \"§\"", "openssl rsa -passin pass:§",
		"aws configure set aws_secret_access_key §", "npm config set //registry/:_authToken § && ls", "gh secret set DB --body §",
		"printf '%s' '§' | npx wrangler secret put DB", "echo -n § | docker login --password-stdin",
		`{"c":"echo \"§\" | vercel env add X"}`,
		"Driver={ODBC};Server=db;UID=app;PWD=§;Encrypt=yes", `{"name":"Authorization","value":"Bearer §"}`,
		`"{\"name\": \"X-Api-Key\", \"value\": \"§\"}"`, "- name: DB_PASSWORD\n  value: §\n", `<add key="Password" value="§" />`,
		`{"tool_input":{"password":"§`, "{\"password\":\"§\n",
	} {
		text, want := strings.Replace(frame, "§", "Tr0ub4dor3", 1), strings.Replace(frame, "§", "«secret»", 1)
		if got := outline(testRedactor.Stored(text)); got != want {
			t.Errorf("Stored(%q) = %q", text, got)
		}
	}
	for _, text := range []string{
		"mkdir -p build/out", "mysql -p shop", "docker run -p 3306:3306 mysql", "docker run mysql; ssh -p 2222 host",
		"git commit -a -m message",
		"echo done | tee log", `echo "$TOKEN" | docker login --password-stdin`, "aws configure set region eu-west-1",
		"cd $PWD; OLDPWD=/srv",
	} {
		if got := testRedactor.Stored(text); got != text {
			t.Errorf("Stored(%q) = %q", text, got)
		}
	}
}

func TestWhatTheModelIsNotShown(t *testing.T) {
	noise := random(12, base62, 24)
	for _, c := range []struct{ text, want string }{
		{"HOME=/root\nAWS_SECRET_ACCESS_KEY=/" + noise + "+Zx\nTERM=xterm", "HOME=/root\nAWS_SECRET_ACCESS_KEY=«secret»\nTERM=xterm"},
		{"DB_PASSWORD=a&b;c(d\nX=1", "DB_PASSWORD=«secret»\nX=1"},
		{"DB_PASSWORD=Test-8271-k", "DB_PASSWORD=«secret»"},
		{"declare -x SMTP_PASSWORD=\"marzipan\"", "declare -x SMTP_PASSWORD=\"«secret»\""},
		{`{"SecretAccessKey": "` + noise + `"}`, `{"SecretAccessKey": "«secret»"}`},
		{"datadog_app_key: " + random(13, hexDigits, 40), "datadog_app_key: «secret»"},
		{"root 71 mysql -pTr0ub4dor3 shop", "root 71 mysql -p«secret» shop"},
		{"https://hooks.slack" + ".com/services/T0123/B0456/" + noise + " ok", "https://hooks.slack.com/services/«slack-webhook» ok"},
		{"./.env:2:FLAVOUR=marzipan\n./.env:3:PORT=80\n./app.js:1:x=y\n",
			"./.env:2:FLAVOUR=«env-value»\n./.env:3:PORT=80\n./app.js:1:x=y\n"},
	} {
		if got := outline(testRedactor.Mask(c.text, ForModel, nil)); got != c.want {
			t.Errorf("%q\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestTheModelIsShownDummies(t *testing.T) {
	part := func(text string) string { return encoding.RawURLEncoding.EncodeToString([]byte(text)) }
	for _, text := range append(ordinaryTexts(),
		"postgres://postgres:postgres@db:5432/shop", "amqp://shop:shop@mq", "mysql://root:password123@db", "redis://:changeme@cache",
		part(`{"alg":"HS256"}`)+"."+part(`{"sub":"1234567890","name":"John Doe"}`)+"."+random(1, base62, 43),
		"POSTGRES_PASSWORD=postgres", "API_KEY=your-api-key-here",
		"GITHUB_TOKEN=gh"+"p_"+strings.Repeat("x", 36), "AKIA"+"IOSFODNN7EXAMPLE",
		`password: "hunter2"`, `const token = "abc123"`, `{"nextPageToken":"`+random(2, base62, 30)+`"}`, "sort_key: created_at_descending",
		"git switch sk-1234-fix-the-login-page-for-guests", "re_compile_pattern_for_the_whole_file", ".env.example:1:NAME=shop",
		"process.env.NODE_ENV === 'test'", "open .env: no such file, retries=three",
	) {
		if got := testRedactor.Mask(text, ForModel, nil); got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

// Each of these would take minutes if the scan looked ahead without a bound.
func TestRepetitionKeepsTheScanLinear(t *testing.T) {
	for _, unit := range []string{"sk-aaaaaaaaaaaaaaaa.", "SG.aaaaaaaaaaaaaaaa.", " -p", "echo |", ".env:", " config set ", "A_TOKEN=\"", "://"} {
		text := strings.Repeat(unit, 1<<18/len(unit)) + "\n" + shapedSamples()[GitHubToken]
		if masked := testRedactor.Mask(text, Everything|ForModel, nil); !strings.HasSuffix(outline(masked[len(masked)-40:]), "«github-token»") {
			t.Errorf("the token after %q was missed", unit)
		}
	}
}

func TestThePartsOfACommandKeepNoPassword(t *testing.T) {
	mask := testRedactor.Within("aws configure set aws_secret_access_key Tr0ub4dor3")
	if got := outline(mask("Tr0ub4dor3") + " " + mask("configure")); got != "«secret» configure" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAPathWithASecretIsEncrypted(t *testing.T) {
	token := shapedSamples()[GitHubToken]
	hidden := testRedactor.Encrypt("/srv/" + token)
	if strings.Contains(hidden, token) || testRedactor.Decrypt(hidden) != "/srv/"+token || New([]byte("other")).Decrypt(hidden) != "" {
		t.Errorf("encrypted as %q", hidden)
	}
	if got := testRedactor.Encrypt("/srv/shop"); got != "/srv/shop" || testRedactor.Decrypt(got) != got {
		t.Errorf("a plain path gives %q", got)
	}
}
