// Package panics turns a panic into an error. A goroutine that works for another needs that, since only the goroutine
// that panics can recover, and the process ends if it does not.
package panics

import (
	"fmt"
	"runtime/debug"
)

// An Error is a panic that was recovered.
type Error struct {
	// Value is what was given to panic.
	Value any
	// Stack is that of the goroutine that panicked, at the panic.
	Stack []byte
}

func (e *Error) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

// Recover stops a panic, if there is one, and sets *err to its [Error]. It must itself be the call that is deferred:
//
//	defer panics.Recover(&err)
//
// Without a panic it allocates nothing.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = &Error{Value: value, Stack: debug.Stack()}
	}
}
