package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

const (
	idBytes       = 8
	deliveryBytes = 16
)

// ProjectID is the opaque id of the repository with the given identity, the same on every machine.
func ProjectID(identity string) string { return ID("project", identity) }

// WorktreeID is the opaque id of one checkout on one machine.
func WorktreeID(origin, root string) string { return ID("worktree", origin, root) }

// SessionID is the opaque id of a provider's session.
func SessionID(provider Provider, session string) string {
	return ID("session", string(provider), session)
}

// ID hashes parts to 16 hex digits. It also serves for fingerprints.
func ID(parts ...string) string {
	sum := hashParts(parts)
	return hex.EncodeToString(sum[:idBytes])
}

// DeliveryKey hashes whatever identifies a report to a Header.Delivery.
func DeliveryKey(parts ...string) []byte {
	sum := hashParts(parts)
	return sum[:deliveryBytes]
}

// hashParts puts each part's length first, so that no two lists hash alike.
func hashParts(parts []string) [sha256.Size]byte {
	joined := make([]byte, 0, 256)
	for _, part := range parts {
		joined = binary.AppendUvarint(joined, uint64(len(part)))
		joined = append(joined, part...)
	}
	return sha256.Sum256(joined)
}
