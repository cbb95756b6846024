package pipeline

import (
	"errors"
	"fmt"
)

// ErrInvalid is in the chain of every error that means the pipeline is wrongly written, whatever data it meets:
// bad grammar, an unknown element or property, or elements that cannot be linked.
var ErrInvalid = errors.New("invalid pipeline")

// ErrLoginRefused is in the chain of a source's error if its camera wants a password that is lacking, or refuses one
// that has never worked. Do not run that source again unchanged: cameras lock out whoever keeps trying.
var ErrLoginRefused = errors.New("login refused")

// Invalidf formats an error that has [ErrInvalid] in its chain.
func Invalidf(format string, args ...any) error { return invalid{fmt.Errorf(format, args...)} }

type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

// An Error is the failure of one element.
type Error struct {
	Element string // its name
	Err     error
}

func (e *Error) Error() string { return e.Element + ": " + e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// blame names n in an error, unless the error came up from an element downstream.
func (n *node) blame(err error) error {
	if err == nil {
		return nil
	}
	if _, named := errors.AsType[*Error](err); !named {
		err = &Error{n.name, err}
	}
	return hide(err, &n.pipeline.secrets)
}

// Fatal marks an element's error as one that no single stream is the cause of, such as a full disk. It stops the whole
// pipeline, where any other error in handling a buffer fails only that buffer's stream. Fatal(nil) is nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatal{err}
}

type fatal struct{ error }

func (e fatal) Unwrap() error { return e.error }

func isFatal(err error) bool {
	_, found := errors.AsType[fatal](err)
	return found
}
