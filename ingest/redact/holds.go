package redact

// In reports whether text holds one of the secrets.
func (v *Values) In(text string) bool { return len(v.everywhere.find(text, nil)) > 0 }
