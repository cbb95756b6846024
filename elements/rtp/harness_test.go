package rtp_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	pion "github.com/pion/rtp"
	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	rtpCaps    = "application/x-rtp,payload=96,media=video,encoding-name=H264,clock-rate=90000"
	frameCaps  = "video/x-h264,stream-format=byte-stream,alignment=au"
	chunkCaps  = "application/octet-stream"
	frameTicks = 3600
	period     = 40 * time.Millisecond
)

var (
	sps   = spsOf(4, 3, 25) // 64x48
	pps   = []byte{0x68, 0xce, 0x3c, 0x80}
	aud   = []byte{0x09, 0xf0}
	sprop = base64.StdEncoding.EncodeToString(sps) + "," + base64.StdEncoding.EncodeToString(pps)
)

// spsOf writes a Baseline SPS for a size in macroblocks. A rate of 0 is left out.
func spsOf(across, down uint64, rate uint32) []byte {
	var text strings.Builder
	fixed := func(value uint64, n int) {
		for n--; n >= 0; n-- {
			text.WriteByte('0' + byte(value>>n&1))
		}
	}
	golomb := func(values ...uint64) {
		for _, value := range values {
			n := 1
			for (value+1)>>n != 0 {
				n++
			}
			fixed(value+1, 2*n-1)
		}
	}
	fixed(0x6742c01e, 32)
	golomb(0, 0, 2, 1)
	fixed(0, 1)
	golomb(across-1, down-1)
	fixed(0b110, 3)
	if rate > 0 {
		fixed(0b100001, 6)
		fixed(0x01010101, 32)
		fixed(0x01010101*2*uint64(rate), 32)
		fixed(0b1000, 4)
	}
	fixed(0b01, 2)
	fixed(0, -text.Len()&7)
	unit := make([]byte, text.Len()/8)
	for i, bit := range text.String() {
		unit[i/8] = unit[i/8]<<1 | byte(bit-'0')
	}
	return unit
}

// idr and inter make up a picture's first slice. The fill tells one from another.
func idr(fill byte, size int) []byte   { return unitOf(0x65, fill, size) }
func inter(fill byte, size int) []byte { return unitOf(0x41, fill, size) }

func unitOf(header, fill byte, size int) []byte {
	return append([]byte{header, 0x88}, bytes.Repeat([]byte{fill%255 + 1}, size)...)
}

// further turns a picture's first slice into a later one.
func further(slice []byte) []byte { return slices.Concat(slice[:1], []byte{0x48}, slice[2:]) }

func annexB(units ...[]byte) (data []byte) {
	for _, unit := range units {
		data = append(append(data, 0, 0, 0, 1), unit...)
	}
	return data
}

func aggregate(units ...[]byte) []byte {
	payload := []byte{24}
	for _, unit := range units {
		payload = append(append(payload, byte(len(unit)>>8), byte(len(unit))), unit...)
	}
	return payload
}

func fragments(unit []byte, size int) (payloads [][]byte) {
	for piece := range slices.Chunk(unit[1:], size) {
		payloads = append(payloads, append([]byte{unit[0]&0xe0 | 28, unit[0] & 0x1f}, piece...))
	}
	payloads[0][1] |= 0x80
	payloads[len(payloads)-1][1] |= 0x40
	return payloads
}

// A camera makes up packets. Its header is that of the next.
type camera struct {
	pion.Header
	unmarked bool
}

func newCamera(ssrc uint32, sequence uint16, timestamp uint32) *camera {
	return &camera{
		Header: pion.Header{Version: 2, PayloadType: 96, SSRC: ssrc, SequenceNumber: sequence, Timestamp: timestamp},
	}
}

func (c *camera) packet(payload []byte, marker bool) []byte {
	c.Marker = marker
	data, err := pion.Packet{Header: c.Header, Payload: payload}.Marshal()
	if err != nil {
		panic(err)
	}
	c.SequenceNumber++
	return data
}

func (c *camera) frame(payloads ...[]byte) (packets [][]byte) {
	for i, payload := range payloads {
		packets = append(packets, c.packet(payload, i == len(payloads)-1 && !c.unmarked))
	}
	c.Timestamp += frameTicks
	return packets
}

// film returns n frames of three packets each, with a key frame in every three.
func (c *camera) film(n int) (packets, frames [][]byte) {
	for i := range n {
		if fill := byte(c.SSRC) + byte(i); i%3 == 0 {
			packets = append(
				packets,
				c.frame(append([][]byte{aggregate(sps, pps)}, fragments(idr(fill, 19), 10)...)...)...)
			frames = append(frames, annexB(sps, pps, idr(fill, 19)))
		} else {
			packets = append(packets, c.frame(fragments(inter(fill, 29), 10)...)...)
			frames = append(frames, annexB(inter(fill, 29)))
		}
	}
	return packets, frames
}

func formatOf(caps string) buffers.Format {
	return buffers.MustParseCaps(caps).Fixate(buffers.Format{})
}

// A script is a source. Its steps are bytes, lists of them, buffers, and pauses.
type script struct {
	caps  string
	steps []any
}

// recaps is a step after which a script's buffers have other caps.
type recaps string

func play(caps string, steps ...any) *script { return &script{caps, steps} }

func (s *script) Run(_ context.Context, out pipeline.Output) (err error) {
	format := formatOf(s.caps)
	push := func(pieces ...[]byte) {
		for _, piece := range pieces {
			if b := buffers.FromBytes(format, piece); err == nil {
				b.Time = time.Now()
				err = out.Push(b)
			}
		}
	}
	for _, step := range s.steps {
		switch step := step.(type) {
		case []byte:
			push(step)
		case [][]byte:
			push(step...)
		case *buffers.Buffer:
			step.Format = format
			if err == nil {
				err = out.Push(step)
			}
		case recaps:
			format = formatOf(string(step))
		case time.Duration:
			time.Sleep(step)
		}
	}
	return err
}

// A result is a sink, and the pipeline's log.
type result struct {
	mu       sync.Mutex
	start    time.Time
	buffers  []*buffers.Buffer
	after    []time.Duration // when each came
	log      string
	loggedAt time.Duration
	took     time.Duration
	stats    pipeline.Stats
	err      error
}

func (r *result) Consume(b *buffers.Buffer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffers, r.after = append(r.buffers, b.Retain()), append(r.after, time.Since(r.start))
	return nil
}

func (r *result) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log, r.loggedAt = r.log+string(line), time.Since(r.start)
	return len(line), nil
}

func (r *result) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func (r *result) data() [][]byte { return each(r, (*buffers.Buffer).Bytes) }

func (r *result) count(counter string) (n int) {
	for _, element := range r.stats.Elements {
		n += int(element.Counters[counter])
	}
	return n
}

// flags spells each buffer as its frame's number, then K for key, - for discontinuous and ! for damaged.
func (r *result) flags() string {
	return strings.Join(each(r, func(b *buffers.Buffer) string {
		var text strings.Builder
		text.WriteString(string(rune('0' + b.Frame)))
		for i, flag := range []buffers.Flags{buffers.KeyFrame, buffers.Discontinuous, buffers.Damaged} {
			if b.Flags.Has(flag) {
				text.WriteString("K-!"[i : i+1])
			}
		}
		return text.String()
	}), " ")
}

func each[T any](r *result, part func(*buffers.Buffer) T) (parts []T) {
	for _, b := range r.buffers {
		parts = append(parts, part(b))
	}
	return parts
}

func ptsOf(b *buffers.Buffer) time.Duration { return b.PTS }
func dtsOf(b *buffers.Buffer) time.Duration { return b.DTS }

func periods(counts ...int) (times []time.Duration) {
	for _, n := range counts {
		times = append(times, time.Duration(n)*period)
	}
	return times
}

// simulate runs a chain to its end, on a clock that moves only when everything waits.
func simulate(t *testing.T, r *result, chain ...pipeline.Element) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p, err := pipeline.New(chain)
		if err != nil {
			t.Fatal(err)
		}
		p.Log, r.start = r.logger(), time.Now()
		r.err = p.Run(t.Context())
		r.stats, r.took = p.Stats(), time.Since(r.start)
	})
}

// try simulates a chain that lacks a sink.
func try(t *testing.T, chain ...pipeline.Element) *result {
	t.Helper()
	r := &result{}
	simulate(t, r, append(chain, r)...)
	return r
}

func run(t *testing.T, chain ...pipeline.Element) *result {
	t.Helper()
	r := try(t, chain...)
	if r.err != nil {
		t.Fatal(r.err)
	}
	return r
}

type reporter interface {
	Helper()
	Errorf(format string, args ...any)
}

func equal[T comparable](t reporter, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func sameTimes(t reporter, what string, got, want []time.Duration) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func sameData(t reporter, got, want [][]byte) {
	t.Helper()
	equal(t, "buffers", len(got), len(want))
	for i := range min(len(got), len(want)) {
		if !bytes.Equal(got[i], want[i]) {
			t.Errorf(
				"buffer %d: got %.64x (%d bytes), want %.64x (%d bytes)",
				i,
				got[i],
				len(got[i]),
				want[i],
				len(want[i]),
			)
			return
		}
	}
}

func failsWith(t reporter, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func without(packets [][]byte, lost ...int) (left [][]byte) {
	for i, p := range packets {
		if !slices.Contains(lost, i) {
			left = append(left, p)
		}
	}
	return left
}
