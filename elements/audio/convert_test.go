package audio_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestTheContractIsKept(t *testing.T) {
	sound := pieces(tone(440, 8000, 1000), 8000, 1, 160)
	pipelinetest.Check(t, func() pipeline.Element { return &audio.Convert{} }, sound...)
	pipelinetest.Check(t, func() pipeline.Element { return &audio.Resample{} }, sound...)
	pipelinetest.Check(t, func() pipeline.Element { return &audio.Window{Size: 300, Overlap: new(20)} }, sound...)
	pipelinetest.Check(t, func() pipeline.Element { return &audio.VAD{} }, scored(0, 1, 1, 1, 0, 0)...)
}

func TestConvertReadsAndWritesSamples(t *testing.T) {
	for encoding, stored := range map[string]string{
		"U8": "00 80 c0", "S8": "80 00 40", "S16LE": "0080 0000 0040", "S16BE": "8000 0000 4000",
		"U16LE": "0000 0080 00c0", "S24LE": "000080 000000 000040", "S24_32LE": "000080ff 00000000 00004000",
		"S32LE": "00000080 00000000 00000040",
		"U32BE": "00000000 80000000 c0000000", "F32BE": "bf800000 00000000 3f000000",
		"F64LE": "000000000000f0bf 0000000000000000 000000000000e03f",
	} {
		written := pipelinetest.Run(
			t,
			pieces([]float32{-1, 0, 0.5}, 8000, 1, 1),
			&audio.Convert{},
			wanting("format="+encoding),
		)
		equal(t, encoding, fmt.Sprintf("%x %x %x", written[0].Bytes(), written[1].Bytes(), written[2].Bytes()), stored)
		equal(
			t,
			encoding,
			samplesOf(pipelinetest.Run(t, written, &audio.Convert{}, wanting("format=F32LE"))),
			"[-1 0 0.5]",
		)
	}
	wild := pieces([]float32{1, -7, float32(math.NaN())}, 8000, 1, 3)
	equal(
		t,
		"clipped",
		hex.EncodeToString(pipelinetest.Run(t, wild, &audio.Convert{}, wanting("format=S16BE"))[0].Bytes()),
		"7fff80000000",
	)
}

func TestConvertMixes(t *testing.T) {
	for want, c := range map[string]struct {
		samples  []float32
		channels string
	}{
		"[0.75]":                {[]float32{1, 0.5}, "1"},
		"[0.50 0.50]":           {[]float32{0.5}, "2"},
		"[1.00 0.50 0.00 0.00]": {[]float32{1, 0.5}, "4"},
		"[0.63 0.26]":           {[]float32{1, 0, 1, 1, 0, 0}, "[1,2]"}, // left, centre and bass
	} {
		mixed := pipelinetest.Run(
			t,
			pieces(c.samples, 8000, len(c.samples), 1),
			&audio.Convert{},
			wanting("channels="+c.channels),
		)
		equal(t, "mixed", fmt.Sprintf("%.2f", samplesOf(mixed)), want)
	}
}

func TestBadSoundIsRefused(t *testing.T) {
	for words, f := range map[string]buffers.Format{
		"a rate from 1000":     format("S16LE", 2e9, 1),
		"channels from 1":      format("S16LE", 8000, 1e6),
		"does not say how":     format("S16LE", 8000, 1).With("format", ""),
		"ends within a sample": format("S16LE", 8000, 2),
	} {
		in := &core.AppSrc{Caps: f.Caps()}
		p, err := pipeline.New(pipeline.Chain{in, &audio.Convert{}, &audio.Window{Size: 4}, &core.FakeSink{}})
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			defer in.End()
			_ = in.PushBuffer(t.Context(), buffers.FromBytes(f, make([]byte, 6))) // Run has the cause
		}()
		failsWith(t, p.Run(t.Context()), words)
	}
}
