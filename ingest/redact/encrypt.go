package redact

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const encryptedPrefix = "[ENCRYPTED:"

// Encrypt hides a path that holds a secret but is needed whole later. Any other path is returned as it is.
func (r *Redactor) Encrypt(path string) string {
	if r.Mask(path, Shaped, nil) == path {
		return path
	}
	return encryptedPrefix + hex.EncodeToString(r.cipher().Seal(nil, nil, []byte(path), nil))
}

// Decrypt undoes Encrypt. It gives "" for what was encrypted under another key.
func (r *Redactor) Decrypt(text string) string {
	digits, encrypted := strings.CutPrefix(text, encryptedPrefix)
	if !encrypted {
		return text
	}
	data, _ := hex.DecodeString(digits) // Damage fails the next step.
	path, _ := r.cipher().Open(nil, nil, data, nil)
	return string(path)
}

func (r *Redactor) cipher() cipher.AEAD {
	mac := hmac.New(sha256.New, r.key)
	mac.Write([]byte("encrypt"))
	// Neither step can fail with an AES key of 32 bytes.
	block, _ := aes.NewCipher(mac.Sum(nil))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
