//go:build linux || darwin

package dynlib

import (
	"reflect"
	"runtime"

	"github.com/ebitengine/purego"
)

// A Library is a shared library, which stays loaded for as long as the process lasts.
type Library uintptr

// Open loads a library, by its path or from wherever the system looks for them.
func Open(name string) (Library, error) {
	runtime.LockOSThread() // the reason for a failure is kept for each thread, and fetched by a second call
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(name, purego.RTLD_NOW)
	return Library(handle), err
}

// Bind fills the struct that functions points to, and returns the first symbol that the library lacks, if any.
//
// A field's symbol is the prefix, its name, and its tag "suffix". A field is either a Go function with the C function's
// signature, which allocates at each call, or a [Function], which does not.
func (l Library) Bind(functions any, prefix string) (missing string) {
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		symbol := prefix + field.Name + field.Tag.Get("suffix")
		address, err := purego.Dlsym(uintptr(l), symbol)
		if err != nil {
			return symbol
		}
		if field.Type == reflect.TypeFor[Function]() {
			value.SetUint(uint64(address))
		} else {
			purego.RegisterFunc(value.Addr().Interface(), address)
		}
	}
	return ""
}

// A Function is the address of a C function whose arguments and result are integers or pointers.
type Function uintptr

// A Caller calls functions without allocating. It is for one goroutine at a time.
type Caller struct {
	args [12]uintptr // purego would move a list of arguments from the stack to the heap, so they are kept here
}

// Call returns the function's result. An argument that is an address must not point into a goroutine's stack,
// which may move, and the caller must keep what it points to alive.
func (c *Caller) Call(f Function, args ...uintptr) uintptr {
	kept := c.args[:len(args)]
	copy(kept, args)
	result, _, _ := purego.SyscallN(uintptr(f), kept...)
	return result
}
