package inuse

import (
	"runtime"
	"testing"
)

func TestOnlyValuesInUseAreKept(t *testing.T) {
	var m Map[int, [4]int]
	get := func(key int) *[4]int {
		value, _ := m.Get(key, func() (*[4]int, error) { return &[4]int{key}, nil })
		return value
	}
	held := get(-1)
	for key := range 1000 {
		get(key)
		if key%50 == 0 {
			runtime.GC()
		}
	}
	if get(-1) != held || len(m.entries) > 200 {
		t.Errorf("the value in use is shared: %t; there are %d entries", get(-1) == held, len(m.entries))
	}
}
