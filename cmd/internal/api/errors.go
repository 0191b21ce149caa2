package api

import (
	"errors"
	"fmt"
)

// Exit codes of the command line. AsError gives every error one.
const (
	ExitFailed = 1
	ExitUsage  = 2
	ExitStale  = 6
)

// Error is a failure with its exit code. It keeps both on the way through the socket.
type Error struct {
	Exit int `json:"exit"`
	// Code, if set, names the failure for scripts.
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Usagef makes the error for a request that is wrong in itself.
func Usagef(format string, args ...any) error {
	return &Error{Exit: ExitUsage, Message: fmt.Sprintf(format, args...)}
}

// AsError gives any error its exit code, which is ExitFailed unless it wraps an Error.
func AsError(err error) *Error {
	whole := &Error{Exit: ExitFailed, Message: err.Error()}
	if inner, ok := errors.AsType[*Error](err); ok {
		whole.Exit, whole.Code = inner.Exit, inner.Code
	}
	return whole
}
