package pipeline_test

import (
	"context"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
)

// BenchmarkFourLinks is what the runtime itself costs a packet.
func BenchmarkFourLinks(b *testing.B) {
	packet := buffers.FromBytes(buffers.Format{Media: buffers.RTP}, make([]byte, 1200))
	from := &source{run: func(_ context.Context, out output) error {
		for range b.N {
			if err := out.Push(packet); err != nil {
				return err
			}
		}
		return nil
	}}
	p := build(b, chain{from, &passes{}, &passes{}, &passes{}, &core.FakeSink{}})
	b.ReportAllocs()
	run(b, p)
}
