//go:build race

package allocator_test

import (
	"bytes"
	"testing"

	"github.com/weft/weft/allocator"
)

func TestReleasedMemoryIsPoisoned(t *testing.T) {
	pool := allocator.NewPool(requirement{}, 10_001, 1)
	defer pool.Close()
	m := get(t, pool, "")
	stale := m.Bytes()
	clear(stale)
	m.Release()
	if bytes.IndexByte(stale, 0) >= 0 {
		t.Errorf("byte %d kept its value", bytes.IndexByte(stale, 0))
	}
}
