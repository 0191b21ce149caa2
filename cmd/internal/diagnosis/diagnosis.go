// Package diagnosis is the vocabulary of `harness doctor`: what was checked, how it came out, and the cure.
package diagnosis

// Status is how one check came out.
type Status string

// The statuses. Only a failure makes doctor exit 1.
const (
	StatusOK   Status = "ok"
	StatusWarn Status = "warn"
	StatusFail Status = "fail"
)

// Finding is one line of doctor's report.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Cure   string `json:"cure,omitempty"`
}

// OK reports a check that passed.
func OK(check, detail string) Finding { return Finding{Check: check, Status: StatusOK, Detail: detail} }

// Warn reports something that deserves attention while harness still works.
func Warn(check, detail, cure string) Finding {
	return Finding{Check: check, Status: StatusWarn, Detail: detail, Cure: cure}
}

// Fail reports something that keeps harness from recording or deciding.
func Fail(check, detail, cure string) Finding {
	return Finding{Check: check, Status: StatusFail, Detail: detail, Cure: cure}
}
