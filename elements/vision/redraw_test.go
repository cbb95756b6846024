package vision_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func wanting(fields string) *core.CapsFilter {
	return &core.CapsFilter{Caps: buffers.MustParseCaps("video/x-raw," + fields)}
}

func redraw(t *testing.T, frame *buffers.Buffer, e pipeline.Element, fields string) *buffers.Buffer {
	t.Helper()
	return pipelinetest.Run(t, []*buffers.Buffer{frame}, e, wanting(fields))[0]
}

func TestConvertToRGBMatchesTheFormula(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		frame, pixels := drawFrame(rt), rapid.SampledFrom(pixelFormats[4:10]).Draw(rt, "to")
		got := redraw(t, frame, &vision.VideoConvert{}, "format="+string(pixels))
		width, height := frame.Format.Upright()
		if d := distance(
			uprightRGB(got, width, height),
			uprightRGB(frame, width, height),
		); got.Format.Pixels != pixels ||
			d > 0.5+rounding {
			rt.Fatalf("%v to %v is off by %v", frame.Format, got.Format, d)
		}
	})
}

func TestConvertKeepsColoursBetweenAllFormats(t *testing.T) {
	// The hue is even, since subsampling would smooth its steps. What is left is the rounding of Y, U and V.
	mild := func(channel int, x, y float64) float64 { return [3]float64{110 + 20*x + 20*y, 100, 160}[channel] }
	for i, from := range pixelFormats {
		for j, to := range pixelFormats[:10] {
			f, fields := buffers.Format{Pixels: from, Width: 33, Height: 35}, "format="+string(to)
			if !isPacked(from) {
				f.Color = colors[(i+j)%len(colors)]
			}
			color := colors[2+(i+2*j)%5]
			if !isPacked(to) {
				fields += ",colorimetry=" + color.String()
			}
			frame := paint(noise(f, 5, 0), mild)
			got := redraw(t, frame, &vision.VideoConvert{}, fields)
			if got.Format.Pixels != to || !isPacked(to) && got.Format.Color != color {
				t.Errorf("%v to %s gave %v", f, fields, got.Format)
			}
			if d := distance(uprightRGB(got, 33, 35), uprightRGB(frame, 33, 35)); d > 2 {
				t.Errorf("%v to %v is off by %v", frame.Format, got.Format, d)
			}
		}
	}
}

func TestConvertMatchesFFmpeg(t *testing.T) {
	frame := noise(buffers.Format{Pixels: buffers.RGB, Width: 64, Height: 9}, 0, 4)
	for colorimetry, options := range map[string]string{
		"bt601": "bt601:out_range=tv", "bt709": "bt709:out_range=tv", "1:3:0:0": "bt709:out_range=pc",
	} {
		want := ffmpeg(t, frame.Bytes(), "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "64x9", "-i", "-",
			"-vf", "scale=out_color_matrix="+options+":"+exactly, "-f", "rawvideo", "-pix_fmt", "yuv444p", "-")
		for i, plane := range redraw(t, frame, &vision.VideoConvert{}, "format=Y444,colorimetry="+colorimetry).Planes {
			for at, v := range want[i*64*9:][:64*9] {
				if got := plane.Data[at/64*plane.Stride+at%64]; max(got, v)-min(got, v) > 1 {
					t.Fatalf("%s: sample %d of plane %d is %d, want %d", colorimetry, at, i, got, v)
				}
			}
		}
	}
}

func TestConvertExactly(t *testing.T) {
	for _, c := range []struct {
		from, to    buffers.PixelFormat
		given, want []byte
	}{
		{buffers.RGBA, buffers.BGRA, []byte{1, 2, 3, 4}, []byte{3, 2, 1, 4}},
		{buffers.RGBx, buffers.RGBA, []byte{1, 2, 3, 4}, []byte{1, 2, 3, 255}},
		{buffers.Gray8, buffers.BGRA, []byte{9}, []byte{9, 9, 9, 255}},
		{buffers.RGB, buffers.Gray8, []byte{255, 255, 255}, []byte{255}},
		{buffers.RGB, buffers.Gray8, []byte{0, 255, 0}, []byte{150}},
		{buffers.RGB, buffers.I420, []byte{255, 255, 255}, []byte{235}},
	} {
		frame := noise(buffers.Format{Pixels: c.from, Width: 1, Height: 1}, 0, 0)
		copy(frame.Bytes(), c.given)
		if got := redraw(t, frame, &vision.VideoConvert{}, "format="+string(c.to)).Bytes()[:len(c.want)]; !slices.Equal(
			got,
			c.want,
		) {
			t.Errorf("%s %v to %s gave %v, want %v", c.from, c.given, c.to, got, c.want)
		}
	}
}

func TestRepackingLosesNothing(t *testing.T) {
	frame := noise(buffers.Format{Pixels: buffers.I420, Width: 35, Height: 17}, 9, 5)
	if got := redraw(
		t,
		frame,
		&vision.VideoConvert{},
		"format=NV12",
	); distance(
		uprightRGB(got, 35, 17),
		uprightRGB(frame, 35, 17),
	) != 0 {
		t.Error("the samples changed")
	}
}

func TestScaleMatchesTheFormula(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		frame := drawFrame(rt)
		width, height := rapid.IntRange(1, 60).Draw(rt, "new width"), rapid.IntRange(1, 60).Draw(rt, "new height")
		got := redraw(t, frame, &vision.VideoScale{}, fmt.Sprintf("width=%d,height=%d", width, height))
		want := paint(
			noise(got.Format, 0, 0),
			func(channel int, x, y float64) float64 { return samplesAt(frame, x, y)[channel] },
		)
		want.Format.Color = frame.Format.Color
		if f := frame.Format; f.Color.Matrix == 0 && f.Height > 576 && f.Pixels != buffers.Gray8 {
			want.Format.Color.Matrix = buffers.BT709 // what it was, though the smaller size would suggest another
		}
		// Rounding a half the other way moves luma and chroma by a level each.
		if d := distance(
			uprightRGB(got, 9, 9),
			uprightRGB(want, 9, 9),
		); got.Format.Width != width || got.Format.Height != height ||
			d > 3.4 {
			rt.Fatalf("%v to %v is off by %v", frame.Format, got.Format, d)
		}
	})
}

func TestScaleChoosesASize(t *testing.T) {
	frame := noise(buffers.Format{Pixels: buffers.I420, Width: 160, Height: 90}, 0, 0)
	frame.Detections = []buffers.Detection{
		{Box: buffers.Box{X: 80, Y: 45, Width: 40, Height: 45}, Keypoints: []buffers.Point{{X: 40, Y: 90}}},
	}
	for fields, size := range map[string][2]int{
		"width=64": {64, 36}, "height=180": {320, 180}, "width=50,height=50": {50, 50}, "width=1": {1, 1},
		"width=[1,80],height=[1,80]": {80, 45}, "width=[1,1000]": {160, 90}, "format=I420": {160, 90},
	} {
		got, w, h := redraw(t, frame, &vision.VideoScale{}, fields), float32(size[0]), float32(size[1])
		want := []buffers.Detection{
			{
				Box:       buffers.Box{X: w / 2, Y: h / 2, Width: w / 4, Height: h / 2},
				Keypoints: []buffers.Point{{X: w / 4, Y: h}},
			},
		}
		if [2]int{got.Format.Width, got.Format.Height} != size || !alike(got.Detections, want) {
			t.Errorf("%s: got %v with %v, want %v with %v", fields, got.Format, got.Detections, size, want)
		}
	}
}

func TestOnlyUnaskedConversionsAreCopies(t *testing.T) {
	frame := paint(
		noise(buffers.Format{Pixels: buffers.I420, Width: 64, Height: 48}, 0, 0),
		func(c int, _, _ float64) float64 { return 100 + 20*float64(c) },
	)
	for _, c := range []struct {
		fields string
		asked  pipeline.Chain
		copies int64
		shared bool
	}{
		{"format=I420", nil, 0, true},
		{"format={RGB,I420}", pipeline.Chain{&vision.VideoScale{}, &vision.VideoConvert{}}, 0, true},
		{"format=BGR", nil, 2, false},
		{"width=32,height=24", nil, 2, false},
		{"format=BGR,width=32,height=24", nil, 4, false},
		{"format=BGR,width=32,height=24", pipeline.Chain{&vision.VideoConvert{}}, 2, false},
		{"format=BGR,width=32,height=24", pipeline.Chain{&vision.VideoConvert{}, &vision.VideoScale{}}, 0, false},
	} {
		filter := wanting(c.fields)
		p := build(
			t,
			slices.Concat(pipeline.Chain{&replay{[]*buffers.Buffer{frame, frame}}}, c.asked, pipeline.Chain{filter})...)
		each(t, p, func(got *buffers.Buffer) {
			shared, d := &got.Bytes()[0] == &frame.Bytes()[0], distance(uprightRGB(got, 4, 4), uprightRGB(frame, 4, 4))
			if !filter.Caps.Accepts(got.Format) || shared != c.shared || d > 1 {
				t.Errorf("%s: got %v, off by %v; sharing the pixels is %v", c.fields, got.Format, d, shared)
			}
		})
		if s := p.Stats(); s.Frames != 2 || s.Copies != c.copies {
			t.Errorf(
				"%s after %d elements: %d copies of %d frames, want %d of 2",
				c.fields,
				len(c.asked),
				s.Copies,
				s.Frames,
				c.copies,
			)
		}
	}
}
