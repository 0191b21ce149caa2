package floor

import "slices"

const (
	// clientLogins are where the clients keep a login, beneath the home.
	clientLogins = ".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .gemini/mcp-oauth-tokens.json " +
		".cursor/auth.json .config/cursor/auth.json .local/share/opencode/auth.json .config/github-copilot"
	// movedLogins are their names in a directory that a variable has moved.
	movedLogins    = ".credentials.json auth.json"
	clientPrograms = "claude codex gemini cursor cursor-agent"
)

// trustFile lists the folders in which Gemini CLI runs hooks at all.
const trustFile = "trustedFolders.json"

// registration is a file in which a client registers its hooks. The floor
// keeps its own list, since it must hold whichever adapters are wired.
type registration struct {
	dir, file string
	variable  string // moves the user's copy of dir
}

var registrations = []registration{
	{".claude", "settings.json", "CLAUDE_CONFIG_DIR"},
	{".claude", "settings.local.json", "CLAUDE_CONFIG_DIR"},
	{".codex", "hooks.json", "CODEX_HOME"},
	{".codex", "config.toml", "CODEX_HOME"},
	{".cursor", "hooks.json", "CURSOR_CONFIG_DIR"},
	{".gemini", "settings.json", ""},
	{".gemini", trustFile, ""},
}

func isClientDirName(name string) bool {
	return slices.ContainsFunc(registrations, func(r registration) bool { return r.dir == name })
}
