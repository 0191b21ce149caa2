package schema

// Typed returns what the person typed in a prompt. It is empty for any other
// event, and for a prompt that the client or a parent agent wrote.
func (e *Event) Typed() string {
	byClient := e.Facts.Lifecycle != nil && e.Facts.Lifecycle.Machine
	if e.Kind != PromptSubmit || e.Facts.Agent != nil || byClient {
		return ""
	}
	return e.Text.Prompt
}
