// Package inuse shares values by key, for as long as anyone uses them.
package inuse

import (
	"maps"
	"sync"
	"weak"
)

// A Map finds the values that are still in use somewhere, and keeps none alive.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
	// sweepIn counts the calls until unused entries are next deleted. It starts from the number of entries,
	// so that a sweep costs each call little.
	sweepIn int
}

type entry[V any] struct {
	users int        // callers inside Get; guarded by the map's lock
	mu    sync.Mutex // held while the value is made, so that streams which start together make it once
	value weak.Pointer[V]
}

// Get returns the value for a key, and makes it if there is none.
func (s *Map[K, V]) Get(key K, create func() (*V, error)) (*V, error) {
	e := s.enter(key)
	defer s.leave(e)
	e.mu.Lock()
	defer e.mu.Unlock()
	if value := e.value.Value(); value != nil {
		return value, nil
	}
	value, err := create()
	e.value = weak.Make(value)
	return value, err
}

func (s *Map[K, V]) enter(key K) *entry[V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepIn--
	if s.sweepIn < 0 {
		maps.DeleteFunc(s.entries, func(_ K, e *entry[V]) bool { return e.users == 0 && e.value.Value() == nil })
		s.sweepIn = len(s.entries)
	}
	if s.entries == nil {
		s.entries = map[K]*entry[V]{}
	}
	if s.entries[key] == nil {
		s.entries[key] = &entry[V]{}
	}
	s.entries[key].users++
	return s.entries[key]
}

func (s *Map[K, V]) leave(e *entry[V]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.users--
}
