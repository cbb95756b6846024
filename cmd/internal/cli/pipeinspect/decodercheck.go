package pipeinspect

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/interop"
	"github.com/weft/weft/pipeline"
)

// A trial is a kind of clip that decoders are checked on. Both codecs say exactly what a decoder must give.
type trial struct{ name, encoder string }

var trials = []trial{
	{"H.264", "x264enc threads=1 bframes=2 key-int-max=15 ! h264parse"},
	{"H.265", "x265enc key-int-max=15 log-level=none option-string=pools=none ! h265parse"},
}

// trialSource has a height that must be cut from the coded one, as 1080 is.
const trialSource = "videotestsrc pattern=ball num-buffers=30 ! video/x-raw,format=I420,width=640,height=360"

// checkDecoders compares what each named decoder gives with what software does. With no names, it takes all there are.
func checkDecoders(ctx context.Context, out io.Writer, names []string) error {
	for _, name := range names {
		if name == "cpu" || strings.HasPrefix(name, "auto") { // it would pass in software
			return cli.Misuse(fmt.Errorf("%.80q names no hardware decoder", name))
		}
	}
	if len(names) == 0 {
		names = availableDecoders()
	}
	if len(names) == 0 {
		return errors.New(`there is no hardware decoder to check; "pipe-inspect --devices" says why`)
	}
	folder, err := os.MkdirTemp("", "weft-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	passed, failed := 0, 0
	for _, t := range trials {
		clip := filepath.Join(folder, t.name)
		want, err := t.make(ctx, clip)
		if err != nil {
			fmt.Fprintf(out, "software\t%s\tnot checked, as GStreamer cannot encode it: %v\n", t.name, err)
			continue
		}
		for _, name := range names {
			err := compareDecoding(ctx, clip, name, want)
			switch {
			case errors.Is(err, interop.ErrRefused):
				fmt.Fprintf(out, "%s\t%s\tnot supported\n", name, t.name)
			case err != nil:
				failed++
				fmt.Fprintf(out, "%s\t%s\tFAILED: %v\n", name, t.name, err)
			default:
				passed++
				fmt.Fprintf(out, "%s\t%s\t%d frames are the same as in software\n", name, t.name, len(want))
			}
		}
	}
	switch {
	case failed > 0:
		return fmt.Errorf("%d of %d checks have failed", failed, passed+failed)
	case passed == 0:
		return errors.New("nothing was checked: no clip was both made and supported")
	}
	return nil
}

func availableDecoders() (names []string) {
	if interop.FFmpeg() == nil {
		return nil
	}
	for _, d := range interop.FFmpeg().List() {
		if d.Err == nil {
			names = append(names, d.Name)
		}
	}
	return names
}

// make writes the clip, and returns what software decodes from it.
func (t trial) make(ctx context.Context, clip string) ([]uint32, error) {
	p, err := pipeline.Parse(trialSource + " ! " + t.encoder + " ! filesink location=" + pipeline.Quote(clip))
	if err != nil {
		return nil, err
	}
	if err := p.Run(ctx); err != nil {
		return nil, err
	}
	return decodedChecksums(ctx, clip, "cpu")
}

func compareDecoding(ctx context.Context, clip, device string, want []uint32) error {
	got, err := decodedChecksums(ctx, clip, device)
	if err != nil {
		return err
	}
	if len(got) != len(want) {
		return fmt.Errorf("it gives %d frames, and software %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("frame %d differs from that of software", i)
		}
	}
	return nil
}

// decodedChecksums returns one for each frame. It is of the colours, as decoders lay their planes out differently.
func decodedChecksums(ctx context.Context, clip, device string) (sums []uint32, err error) {
	line := "filesrc location=" + pipeline.Quote(clip) + " ! decodebin device=" + pipeline.Quote(device)
	p, err := pipeline.Parse(line)
	if err != nil {
		return nil, err
	}
	for frame, err := range p.Frames(ctx) {
		if err != nil {
			return nil, err
		}
		picture, err := frame.Image()
		if err != nil {
			return nil, err
		}
		sums = append(sums, crc32.ChecksumIEEE(picture.(*image.RGBA).Pix))
	}
	return sums, nil
}
