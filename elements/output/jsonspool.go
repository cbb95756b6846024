package output

import (
	"encoding/json"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// A resultSpool writes a live line's results to a pipe. While the reader is too far behind, it drops all but each
// live stream's latest, and keeps their events. A stream that is not live waits.
type resultSpool struct {
	*fileio.Spool
	host    *pipeline.Host
	encoder *json.Encoder
}

// spooledBytes is how much may wait for the reader.
const spooledBytes = 1 << 20

func createResultSpool(h *pipeline.Host, location string) (*resultSpool, error) {
	spool, err := fileio.CreateSpool(h.Context(), location, spooledBytes)
	if err != nil {
		return nil, err
	}
	return &resultSpool{Spool: spool, host: h, encoder: lineEncoder(spool)}, nil
}

// unsent returns the place of a stream's result that the spool has had no room for.
func (s *resultSpool) unsent(stream buffers.Stream) **result {
	return pipeline.StateIn[*result](s.host, stream)
}

// offer writes a result if there is room, and otherwise keeps it in place of the stream's earlier one.
func (s *resultSpool) offer(stream buffers.Stream, r result) error {
	if !stream.Live() {
		if err := s.AwaitRoom(s.host.Aborted()); err != nil {
			return err
		}
		s.writeUnsent(stream)
		return s.encoder.Encode(r)
	}
	unsent := s.unsent(stream)
	if earlier := *unsent; earlier != nil {
		r.Events = append(earlier.Events, r.Events...)
		*unsent = nil
		s.host.Count(stream, pipeline.Dropped, 1)
	}
	if !s.HasRoom() {
		*unsent = &r
		return nil
	}
	return s.encoder.Encode(r)
}

// writeUnsent writes a stream's last result, whether or not there is room.
func (s *resultSpool) writeUnsent(stream buffers.Stream) {
	unsent := s.unsent(stream)
	if *unsent != nil {
		_ = s.encoder.Encode(*unsent) // finish reports the spool's error
		*unsent = nil
	}
}

// finish waits for the reader to take all that is left.
func (s *resultSpool) finish() error {
	return s.Drain(s.host.Context().Done(), s.host.Aborted())
}
