package allocator_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
)

func get(t rapid.TB, pool *allocator.Pool, holder string) *allocator.Memory {
	t.Helper()
	m, err := pool.Get(holder)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestPoolMeetsItsRequirement(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		wanted := requirement{
			Align:   rapid.SampledFrom([]int{0, 1, 48, 64, 4096, 1 << 16}).Draw(r, "align"),
			Padding: rapid.IntRange(-1, 5000).Draw(r, "padding"),
		}
		size := rapid.IntRange(0, 9000).Draw(r, "size")
		pool := allocator.NewPool(wanted, size, 1)
		defer pool.Close()
		m := get(r, pool, "")
		defer m.Release()
		data := m.Bytes()
		clear(data[:size+max(wanted.Padding, 0)])
		address := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
		if len(data) != size || size > 0 && address%uintptr(max(wanted.Align, 1)) != 0 {
			r.Fatalf("got %d bytes at %#x", len(data), address)
		}
	})
}

func TestReferences(t *testing.T) {
	pool := allocator.NewPool(requirement{}, 8, 1)
	defer pool.Close()
	first := get(t, pool, "a")
	address, second := &first.Bytes()[0], first.Retain("b")
	if first.Exclusive() || &second.Bytes()[0] != address {
		t.Error("two references must share the bytes, and neither may write")
	}
	first.Release()
	first.Release()
	if first.Bytes() != nil || first.Exclusive() || !first.Alive() || !second.Exclusive() {
		t.Error("a release, even twice, must give up one reference")
	}
	second.Release()
	next := get(t, pool, "c")
	defer next.Release()
	if &next.Bytes()[0] != address || first.Alive() {
		t.Error("the bytes must be recycled, and old references stay dead")
	}
	defer func() {
		if recover() == nil {
			t.Error("released memory was retained")
		}
	}()
	first.Retain("d")
}

func TestWrappedMemoryIsReleasedOnceAndNeverWritable(t *testing.T) {
	releases := 0
	m := allocator.Wrap([]byte{1}, func() { releases++ })
	if m.Exclusive() || m.File() != nil {
		t.Error("wrapped memory passes for the pool's")
	}
	kept := m.Retain("")
	m.Release()
	if releases != 0 {
		t.Error("it was released while held")
	}
	kept.Release()
	kept.Release()
	if releases != 1 {
		t.Errorf("it was released %d times", releases)
	}
}

func TestExhaustionNamesTheHolders(t *testing.T) {
	pool := allocator.NewPool(requirement{}, 8, 3)
	defer pool.Close()
	for _, holder := range []string{"tracker", "queue0", "tracker"} {
		m := get(t, pool, "decoder")
		defer m.Retain(holder).Release()
		m.Release()
	}
	_, err := pool.Get("decoder")
	if !errors.Is(err, allocator.ErrExhausted) ||
		!strings.HasSuffix(err.Error(), "its 3 buffers are held by tracker (2), queue0 (1)") {
		t.Errorf("got %v", err)
	}
}

func TestClosedPoolDrains(t *testing.T) {
	old, next := allocator.NewPool(requirement{}, 4, 1), allocator.NewPool(requirement{}, 8, 1)
	defer next.Close()
	held := get(t, old, "")
	defer held.Release()
	copy(held.Bytes(), "kept")
	old.Close()
	fresh := get(t, next, "")
	defer fresh.Release()
	copy(fresh.Bytes(), "--------")
	if string(held.Bytes()) != "kept" {
		t.Errorf("held memory became %q", held.Bytes())
	}
	if _, err := old.Get(""); err == nil {
		t.Error("a closed pool gave memory")
	}
}

func TestImpossibleMemoryIsAnError(t *testing.T) {
	for want, pool := range map[string]*allocator.Pool{
		"only the device":          allocator.NewPool(requirement{Domain: allocator.Device}, 1, 1),
		"allocating -1 bytes":      allocator.NewPool(requirement{}, -1, 1),
		"allocating 461168601842":  allocator.NewPool(requirement{}, 1<<62, 1),
		"allocating 922337203685":  allocator.NewPool(requirement{Padding: 9}, math.MaxInt, 1),
		"no more than whole pages": allocator.NewPool(requirement{Domain: allocator.Shared, Align: 48}, 1, 1),
	} {
		if _, err := pool.Get(""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNoTwoHoldersGetTheSameBytes(t *testing.T) {
	const threads = 8
	pool := allocator.NewPool(requirement{}, 100, threads)
	defer pool.Close()
	var all sync.WaitGroup
	for i := range byte(threads) {
		all.Go(func() {
			own := bytes.Repeat([]byte{i}, 100)
			for range 2000 {
				m, err := pool.Get("")
				if err != nil {
					t.Error(err)
					return
				}
				copy(m.Bytes(), own)
				kept := m.Retain("")
				m.Release()
				if !bytes.Equal(kept.Bytes(), own) {
					t.Error("another thread wrote to held memory")
				}
				kept.Release()
			}
		})
	}
	all.Wait()
}
