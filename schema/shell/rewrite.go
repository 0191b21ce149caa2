package shell

import "strings"

// Rewrite passes every string of the script through mask, which replaces
// secrets. The script keeps its structure, and a path keeps the directories
// of its Place, which a long random-looking name could otherwise drag along.
// A nil script or mask changes nothing.
func (s *Script) Rewrite(mask func(string) string) {
	if s == nil || mask == nil {
		return
	}
	r := rewriter{mask: mask, secrets: s.assignedSecrets(mask)}
	r.anchors = []string{"/dev", "/tmp", s.Dir, s.place.Root, s.place.Home, s.place.Temp}
	for _, v := range s.place.Vars {
		r.anchors = append(r.anchors, v.Value)
	}
	s.assigned = nil
	for i := range s.written {
		written := &s.written[i]
		written.Path.Text, written.Text = r.text("", written.Path.Text), r.text("", written.Text)
	}
	for i := range s.Commands {
		c := &s.Commands[i]
		c.Program = r.text("", c.Program)
		if c.Server != "" {
			c.Server = r.text("", c.Server)
		}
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
	anchor := ""
	for _, dir := range r.anchors {
		if len(dir) > len(anchor) && strings.HasPrefix(text, dir) && (len(text) == len(dir) || text[len(dir)] == '/') {
			anchor = text[:min(len(dir)+1, len(text))]
		}
	}
	rest := text[len(anchor):]
	if r.secrets != nil {
		rest = r.secrets.Replace(rest)
	}
	if masked, ok := strings.CutPrefix(r.mask(context+rest), context); ok {
		return anchor + masked
	}
	return anchor + r.mask(rest)
}
