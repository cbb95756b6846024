package statefile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
)

// Copies holds the contents of some state files. Each is under a digest of its name, which may have a secret in it.
type Copies map[string]json.RawMessage

func keyOf(name string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))) }

// A Carrier takes the state files of one of a fleet's pipelines from worker to worker, which need share no disk.
type Carrier struct {
	pipeline string

	mu     sync.Mutex
	copies Copies // never changed in place
}

// NewCarrier returns a carrier for a named pipeline, with the copies that its last worker made.
func NewCarrier(pipeline string, copies Copies) *Carrier {
	return &Carrier{pipeline: pipeline, copies: copies}
}

// Copies returns the latest contents of each file. The caller must not change them.
func (c *Carrier) Copies() Copies {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.copies
}

// put does nothing outside a fleet, where c is nil.
func (c *Carrier) put(name string, text []byte) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	copies := Copies{}
	maps.Copy(copies, c.copies)
	copies[keyOf(name)] = text
	c.copies = copies
}

type carrierKey struct{}

// WithCarrier returns a context in which to run one of a fleet's pipelines.
func WithCarrier(ctx context.Context, c *Carrier) context.Context {
	return context.WithValue(ctx, carrierKey{}, c)
}

func carrierOf(ctx context.Context) *Carrier {
	c, _ := ctx.Value(carrierKey{}).(*Carrier)
	return c
}

// withCarried returns the later of what is on the disk and what the carrier has, marked as its pipeline's.
func (f *File[T]) withCarried(onDisk document[T]) (d document[T], err error) {
	if f.carrier == nil {
		onDisk.Pipeline = ""
		return onDisk, nil
	}
	if text := f.carrier.Copies()[keyOf(f.name)]; text != nil {
		d, err = parse[T](string(text))
		if err != nil {
			return d, fmt.Errorf("the fleet's copy of %s: %w", f.name, err)
		}
	}
	// A file that another pipeline has left on this worker counts only where there is nothing else.
	isOwn := onDisk.Pipeline == f.carrier.pipeline
	if d.Version == 0 || isOwn && onDisk.isLaterThan(d) {
		d = onDisk
	}
	d.Pipeline = f.carrier.pipeline
	return d, nil
}
