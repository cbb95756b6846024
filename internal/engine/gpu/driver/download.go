package driver

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/gpu"
)

// download waits for the run to end, and fills the outputs.
func (r *runner) download(p *program, outputs []array.Array) error {
	end, err := r.fetchOutputs(p, outputs)
	if err != nil {
		return err
	}
	for i, place := range p.Outputs {
		switch place.Space {
		case gpu.Work:
			copy(outputs[i].Data, r.down.Bytes[place.Offset:end])
		case gpu.Inputs:
			copy(outputs[i].Data, r.up.Bytes[place.Offset:])
		case gpu.Constants:
			copy(outputs[i].Data, p.fixed[i])
		}
	}
	return nil
}

// fetchOutputs brings all the outputs to staging memory in one transfer, and returns where they end.
// An output of op.Compact comes last, and starts with a count of its rows. The transfer takes only as many of those as
// are expected. If there are more, a second transfer fetches the rest, and later runs expect twice that count.
func (r *runner) fetchOutputs(p *program, outputs []array.Array) (end int, err error) {
	if p.Compact < 0 {
		return p.OutputBytes, r.fetch(0, p.OutputBytes)
	}
	start := p.Outputs[p.Compact].Offset
	rowBytes := 4 * outputs[p.Compact].Shape[1]
	end = min(p.OutputBytes, start+(1+r.expectedRows)*rowBytes)
	if err := r.fetch(0, end); err != nil {
		return 0, err
	}
	count := int(array.As[float32](r.down.Bytes[start:])[0])
	if count <= r.expectedRows {
		return end, nil
	}
	r.expectedRows = 2 * count
	all := start + (1+count)*rowBytes
	return all, r.fetch(end, all)
}

func (r *runner) fetch(start, end int) error {
	if start < end {
		r.transfers.Downloads++
		if err := r.queue.Download(r.down.Bytes[start:end], r.work, start); err != nil {
			return err
		}
	}
	return r.queue.Wait()
}
