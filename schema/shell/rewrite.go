package shell

import (
	"slices"
	"strings"
)

// hidden replaces a path component that lay inside a longer secret.
const hidden = "[REDACTED]"

// landmarks are the path components and operand names that say where a path
// lies or what it is. They are never secret, so they outlive masking.
const landmarks = ". .. * ** tmp var private folders dev shm null stdout stderr of if file " +
	".harness rules config.json .claude .codex .cursor .gemini settings.json settings.local.json hooks.json config.toml " +
	".ssh .aws .kube .gnupg .docker .config gh gcloud known_hosts keys " +
	".env .netrc .npmrc .pgpass .git-credentials credentials id_rsa id_dsa id_ecdsa id_ed25519"

// landmarkEndings are the file extensions that outlive masking.
const landmarkEndings = ".pem .p12 .pfx .pub .example .sample .template .dist"

// Rewrite passes every string of the script through mask, which replaces
// secrets. The script keeps its structure, and a path keeps its depth and the
// components that place it, so rules judge it as they did before. A nil script is left alone.
func (s *Script) Rewrite(mask func(string) string) {
	if s == nil {
		return
	}
	r := rewriter{mask: mask, secrets: s.assignedSecrets(mask)}
	r.anchors = []string{s.Dir, s.place.Root, s.place.Home, s.place.Temp}
	for _, v := range s.place.Vars {
		r.anchors = append(r.anchors, v.Value)
	}
	s.assigned = nil
	for i := range s.Commands {
		c := &s.Commands[i]
		c.Program = r.text("", c.Program)
		previous := ""
		for j, arg := range c.Args {
			// A secret may show only by what precedes it, as in `--token abc`.
			c.Args[j].Text = r.text(c.Program+" "+previous, arg.Text)
			previous = ""
			if len(arg.Text) <= 64 && c.Args[j] == arg {
				previous = arg.Text + " "
			}
		}
		for j := range c.Redirects {
			c.Redirects[j].Target.Text = r.text("", c.Redirects[j].Target.Text)
		}
		for j := range c.Mentions {
			c.Mentions[j].Path = r.text("", c.Mentions[j].Path)
		}
		if c.Dir != nil {
			c.Dir = &Word{r.text("", c.Dir.Text), c.Dir.State}
		}
	}
}

// assignedSecrets masks the values that are secret by the name of their
// variable: once $TOKEN is expanded, nothing else gives them away.
func (s *Script) assignedSecrets(mask func(string) string) *strings.Replacer {
	var pairs []string
	for _, v := range s.assigned {
		masked, ok := strings.CutPrefix(mask(v.Name+"="+v.Value), v.Name+"=")
		if ok && masked != v.Value && len(v.Value) >= 4 {
			pairs = append(pairs, v.Value, masked)
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

type rewriter struct {
	mask    func(string) string
	secrets *strings.Replacer
	anchors []string // directories that the event names anyway
}

func (r *rewriter) text(context, text string) string {
	masked := text
	if r.secrets != nil {
		masked = r.secrets.Replace(masked)
	}
	masked, ok := strings.CutPrefix(r.mask(context+masked), context)
	if !ok {
		return r.text("", text)
	}
	if masked == text || strings.ContainsAny(text, " \n") && !IsAbs(text) || strings.Contains(text, "://") {
		return masked
	}
	return r.keepShape(text, masked)
}

// keepShape masks a word component by component, given the result of masking it whole.
func (r *rewriter) keepShape(text, masked string) string {
	lead := ""
	if name, _, ok := strings.Cut(text, "="); ok && !strings.Contains(name, "/") && (listed(landmarks, name) || strings.HasPrefix(masked, name+"=")) {
		lead = name + "="
	} else if text[0] == '+' {
		lead = "+"
	}
	parts := strings.Split(text[len(lead):], "/")
	survivors := strings.Split(strings.TrimPrefix(masked, lead), "/")
	for i := r.anchored(parts); i < len(parts); i++ {
		part := parts[i]
		if part == "" || listed(landmarks, part) || slices.Contains(survivors, part) {
			continue
		}
		parts[i] = hidden
		if len(survivors) == len(parts) {
			parts[i] = survivors[i]
		}
		if strings.HasPrefix(part, ".env.") && !strings.HasPrefix(parts[i], ".env.") {
			parts[i] = ".env." + hidden
		}
		if dot := strings.LastIndexByte(part, '.'); dot >= 0 && listed(landmarkEndings, part[dot:]) && !strings.HasSuffix(parts[i], part[dot:]) {
			parts[i] += part[dot:]
		}
	}
	return lead + strings.Join(parts, "/")
}

// anchored counts the leading components that a path shares with a known directory.
func (r *rewriter) anchored(parts []string) int {
	longest := 0
	for _, anchor := range r.anchors {
		shared := 0
		for component := range strings.SplitSeq(anchor, "/") {
			if shared == len(parts) || parts[shared] != component {
				break
			}
			shared++
		}
		longest = max(longest, shared)
	}
	return longest
}
