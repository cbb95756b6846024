package driver

import (
	"runtime"
	"time"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
)

// A runner is all that one run changes. Each has a queue of its own,
// so one run's transfers overlap another's kernels.
type runner struct {
	*resources
	sent         int              // how much of this run's inputs is on its way
	expectedRows int              // how many rows of a compacted output the first download fetches
	transfers    device.Transfers // of this run
	cleanup      runtime.Cleanup
}

// resources are released once their runner has failed, or is unreachable.
type resources struct {
	loaded       *loaded
	queue        Queue
	work, inputs Buffer
	up, down     Staging
}

// InitialRows is how many rows of a compacted output a runner fetches at first.
// It holds the candidates of a crowded scene.
const InitialRows = 256

func newRunner(p *program) (*runner, error) {
	queue, err := p.loaded.kernels.NewQueue(p.Launches)
	if err != nil {
		return nil, err
	}
	r := &runner{resources: &resources{loaded: p.loaded, queue: queue}, expectedRows: InitialRows}
	r.cleanup = runtime.AddCleanup(r, (*resources).release, r.resources)
	if err := r.allocate(p.Plan); err != nil {
		r.discard()
		return nil, err
	}
	return r, nil
}

// discard releases the resources at once. The garbage collector does not see their size, and may be a long time coming.
func (r *runner) discard() {
	r.cleanup.Stop()
	r.release()
}

func (r *resources) allocate(plan *gpu.Plan) (err error) {
	r.work, err = r.loaded.device.Driver.Allocate(plan.WorkBytes, nil)
	if err != nil {
		return err
	}
	r.down, err = r.queue.Stage(plan.OutputBytes)
	if err != nil {
		return err
	}
	return r.growInputs(plan.InputBytes)
}

// growInputs grows the space for inputs, which a larger frame may need.
func (r *resources) growInputs(size int) (err error) {
	if r.inputs != 0 && size <= len(r.up.Bytes) {
		return nil
	}
	r.free(&r.inputs)
	r.unstage(&r.up)
	r.inputs, err = r.loaded.device.Driver.Allocate(size, nil)
	if err != nil {
		return err
	}
	r.up, err = r.queue.Stage(size)
	if err != nil {
		return err
	}
	return r.queue.Bind([gpu.Spaces]Buffer{gpu.Work: r.work, gpu.Inputs: r.inputs, gpu.Constants: r.loaded.weights})
}

// run queues the upload, the kernels and the download, and only then waits.
// It times the kernels if there are times to fill.
func (r *runner) run(p *program, inputs, outputs []array.Array, times []time.Duration) error {
	r.transfers = device.Transfers{}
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

func (r *resources) release() {
	r.unstage(&r.up)
	r.unstage(&r.down)
	r.queue.Release()
	r.free(&r.work)
	r.free(&r.inputs)
}

func (r *resources) free(b *Buffer) {
	if *b != 0 {
		r.loaded.device.Driver.Free(*b)
	}
	*b = 0
}

func (r *resources) unstage(s *Staging) {
	if s.Bytes != nil {
		r.queue.Unstage(*s)
	}
	*s = Staging{}
}
