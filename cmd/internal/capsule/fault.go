package capsule

import "fmt"

// Code names a reason for refusing a capsule. Scripts may depend on it.
type Code string

// The codes. A capsule with one of the last four can still be loaded, unverified.
const (
	Unreadable    Code = "capsule-unreadable"
	Symlink       Code = "capsule-symlink"
	NotRegular    Code = "capsule-not-a-file"
	TooLarge      Code = "capsule-too-large"
	Truncated     Code = "capsule-truncated"
	Malformed     Code = "capsule-malformed"
	NewerFormat   Code = "capsule-newer-format"
	Unsigned      Code = "capsule-unsigned"
	Tampered      Code = "capsule-tampered"
	UnknownSigner Code = "capsule-unknown-signer"
	WrongMachine  Code = "capsule-wrong-machine"
)

// Fault is why a capsule is refused. It quotes nothing from the capsule but its signer's key.
type Fault struct {
	Code  Code   `json:"code"`
	Cause string `json:"cause"`
	Cure  string `json:"cure"`
}

func (f *Fault) Error() string { return fmt.Sprintf("%s (%s): %s", f.Cause, f.Code, f.Cure) }

const copyAgain = "copy it again, or make a new one with `harness capsule create`"
