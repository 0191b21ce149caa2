package floor

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema/shell"
)

const (
	secretNames = ".env .netrc .npmrc .pgpass .git-credentials credentials credentials.json service-account.json " +
		"id_rsa id_dsa id_ecdsa id_ed25519"
	secretEndings    = ".pem .p12 .pfx"
	certificateNames = "cert.pem certificate.pem chain.pem fullchain.pem ca.pem cacert.pem ca-cert.pem ca-bundle.pem public.pem pubkey.pem"
	secretDirs       = ".ssh .aws .kube .gnupg .docker .config/gh .config/gcloud"
	// harnessSecrets are the words that give away a key or credential in the harness home.
	harnessSecrets = "key token cred secret .seed .nk"
)

// SecretName reports whether a file is a secret by its base name alone.
func SecretName(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, ".env.") {
		return redact.EnvName(name)
	}
	return shell.Listed(secretNames, name) || shell.Listed(secretEndings, path.Ext(name))
}

// aimsAtSecret reports whether a pattern is meant for secrets, as .env* is and * is not.
func aimsAtSecret(pattern string) bool {
	if !strings.HasPrefix(pattern, ".") && !strings.HasPrefix(pattern, "id_") && !strings.HasPrefix(pattern, "*.env") {
		return false
	}
	for name := range strings.FieldsSeq(secretNames + " .env.local") {
		if names(pattern, shell.Glob, name) || (names(strings.TrimPrefix(pattern, "*"), shell.Glob, name) && pattern != "*.env") {
			return true
		}
	}
	return false
}

func (s *site) isSecret(file shell.Word) bool {
	public := slices.Contains(s.recorded.Public, file.Text)
	return slices.ContainsFunc(s.spellings(file), func(p shell.Word) bool {
		return !holdsPublicKeys(p.Text) && (!public && s.namedLikeSecret(p) || s.inSecretPlace(p))
	})
}

func holdsPublicKeys(file string) bool {
	return strings.HasSuffix(file, ".pub") || shell.Listed("known_hosts authorized_keys", path.Base(file))
}

func (s *site) namedLikeSecret(p shell.Word) bool {
	name := path.Base(p.Text)
	if p.State != shell.Literal && aimsAtSecret(name) {
		return true
	}
	// A certificate that could not be looked at goes by its name.
	isCertificate := shell.Listed(certificateNames, name) && !slices.Contains(s.recorded.Private, p.Text)
	return SecretName(name) && !isCertificate && !slices.Contains(s.recorded.Folders, p.Text)
}

func (s *site) inSecretPlace(p shell.Word) bool {
	return s.inSecretDir(p) || s.isLogin(p) || s.isHarnessSecret(p)
}

func (s *site) inSecretDir(p shell.Word) bool {
	if p.State == shell.Unknown && strings.Contains(p.Text, "}/.ssh/") {
		return true
	}
	return slices.ContainsFunc(s.secretDirs, func(dir string) bool { return within(p.Text, dir) && !within(s.project, dir) })
}

func (s *site) isHarnessSecret(p shell.Word) bool {
	rest, ok := s.inHarnessHome(p)
	if !ok || within(rest, "/"+rulesDir) {
		return false
	}
	for word := range strings.FieldsSeq(harnessSecrets) {
		if strings.Contains(rest, word) {
			return true
		}
	}
	return false
}

func (s *site) disclosure(c command) (finding Finding) {
	for _, named := range shownFiles(c) {
		switch file := named.In(c.dir); {
		case named.Text == "" || strings.HasSuffix(named.Text, "credentials/") || !s.isSecret(file):
		case s.isEnvFile(file):
			finding = cmp.Or(finding, s.envRead(c, file))
		default:
			return secretShown(c.name(), file)
		}
	}
	return finding
}

func secretShown(who string, file shell.Word) Finding {
	return deny(SecretAccess,
		who+" would read "+Quote(file.Text)+", which holds secrets.",
		"Test for a name with `grep -q`, append with `>>`, let the program load the file itself, or ask the operator.")
}
