package driver

import (
	"runtime"
	"time"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/gpu"
)

// A runner is all that one run changes. Each has a queue of its own,
// so one stream's transfers overlap another's kernels.
type runner struct {
	*holdings
	sent int // how much of this run's inputs is on its way
	room int // how many rows of a compacted output the first download fetches
}

// holdings are released once their runner is unreachable.
type holdings struct {
	loaded       *loaded
	queue        Queue
	work, inputs Buffer
	up, down     Staging
}

// FirstRoom is how many rows of a compacted output a runner fetches at first.
// It holds the candidates of a crowded scene.
const FirstRoom = 256

func newRunner(p *program) (*runner, error) {
	queue, err := p.loaded.kernels.NewQueue(p.Launches)
	if err != nil {
		return nil, err
	}
	r := &runner{holdings: &holdings{loaded: p.loaded, queue: queue}, room: FirstRoom}
	runtime.AddCleanup(r, (*holdings).release, r.holdings)
	r.work, err = p.loaded.device.Driver.Allocate(p.WorkBytes, nil)
	if err != nil {
		return nil, err
	}
	r.down, err = queue.Stage(p.OutputBytes)
	if err != nil {
		return nil, err
	}
	return r, r.makeRoom(p.InputBytes)
}

// makeRoom grows the space for inputs, which a larger frame may need.
func (h *holdings) makeRoom(size int) (err error) {
	if h.inputs != 0 && size <= len(h.up.Bytes) {
		return nil
	}
	h.free(&h.inputs)
	h.unstage(&h.up)
	h.inputs, err = h.loaded.device.Driver.Allocate(size, nil)
	if err != nil {
		return err
	}
	h.up, err = h.queue.Stage(size)
	if err != nil {
		return err
	}
	return h.queue.Bind([gpu.Spaces]Buffer{gpu.Work: h.work, gpu.Inputs: h.inputs, gpu.Constants: h.loaded.weights})
}

// run queues the upload, the kernels and the download, and only then waits.
// It times the kernels if there are times to fill.
func (r *runner) run(p *program, inputs, outputs []array.Array, times []time.Duration) error {
	err := r.upload(p, inputs)
	if err == nil {
		err = r.launch(times)
	}
	if err == nil {
		err = r.download(p, outputs)
	}
	if err != nil {
		_ = r.queue.Wait() // the device must be done with the caller's frames, even after a failure
	}
	runtime.KeepAlive(inputs)
	runtime.KeepAlive(r)
	return err
}

func (r *runner) launch(times []time.Duration) error {
	if len(times) > 0 {
		return r.queue.Profile(times)
	}
	return r.queue.Launch()
}

func (h *holdings) release() {
	h.unstage(&h.up)
	h.unstage(&h.down)
	h.queue.Release()
	h.free(&h.work)
	h.free(&h.inputs)
}

func (h *holdings) free(b *Buffer) {
	if *b != 0 {
		h.loaded.device.Driver.Free(*b)
	}
	*b = 0
}

func (h *holdings) unstage(s *Staging) {
	if s.Bytes != nil {
		h.queue.Unstage(*s)
	}
	*s = Staging{}
}
