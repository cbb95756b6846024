package vision_test

import (
	"bytes"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// rounding is what the kernels' arithmetic may be off by, in levels of 255.
const rounding = 0.05

// expectedInput works out what preprocess should make of a frame, channels first.
func expectedInput(frame *buffers.Buffer, e vision.Preprocess) (values []float64) {
	left, top, width, height := 0, 0, e.Width, e.Height
	if e.Fit != "stretch" {
		w, h := frame.Format.Upright()
		scale := min(float64(e.Width)/float64(w), float64(e.Height)/float64(h))
		width, height = max(int(math.RoundToEven(float64(w)*scale)), 1), max(int(math.RoundToEven(float64(h)*scale)), 1)
	}
	if e.Fit == "letterbox" {
		left, top = (e.Width-width)/2, (e.Height-height)/2
	}
	rgb, area := uprightRGB(frame, width, height), width*height
	mixes := map[string][][3]float64{
		"rgb":  {{0: 1}, {1: 1}, {2: 1}},
		"bgr":  {{2: 1}, {1: 1}, {0: 1}},
		"gray": {{0.299, 0.587, 0.114}},
	}
	for c, mix := range mixes[e.Color] {
		for i := range e.Width * e.Height {
			v, x, y := *e.Fill, i%e.Width-left, i/e.Width-top
			if at := y*width + x; x >= 0 && x < width && y >= 0 && y < height {
				v = mix[0]*rgb[at] + mix[1]*rgb[area+at] + mix[2]*rgb[2*area+at]
			}
			values = append(values, (v-e.Mean[c%len(e.Mean)])/e.Std[c%len(e.Std)])
		}
	}
	return values
}

func TestPreprocessMatchesTheFormula(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		e := vision.Preprocess{
			Width: rapid.IntRange(1, 50).Draw(rt, "width"), Height: rapid.IntRange(1, 50).Draw(rt, "height"),
			Color: rapid.SampledFrom([]string{"rgb", "bgr", "gray"}).Draw(rt, "color"),
			Fit:   rapid.SampledFrom([]string{"stretch", "letterbox", "letterbox-top-left"}).Draw(rt, "fit"),
			Fill:  new(float64(rapid.Byte().Draw(rt, "fill"))),
			Mean:  []float64{123.7, 116.3, 103.5}, Std: []float64{58.4, 1, 255},
		}
		if e.Color == "gray" || rapid.Bool().Draw(rt, "one number") {
			e.Mean, e.Std = e.Mean[:1], e.Std[1:2]
		}
		// Several frames, since what is kept from one must not show in the next.
		frames := rapid.SliceOfN(rapid.Custom(drawFrame), 2, 6).Draw(rt, "frames")
		for i, got := range pipelinetest.Run(t, frames, new(e)) {
			if d := distance(valuesOf(rt, got.Tensors[0]), expectedInput(frames[i], e)); d > rounding {
				rt.Fatalf("%v is off by %v", frames[i].Format, d)
			}
		}
	})
}

func TestEveryFormatColourAndOrientation(t *testing.T) {
	var frames []*buffers.Buffer
	for _, pixels := range pixelFormats {
		for _, color := range colors {
			for o := range buffers.Orientation(8) {
				frames = append(
					frames,
					noise(buffers.Format{Pixels: pixels, Width: 37, Height: 21, Color: color, Orientation: o}, 11, 1),
				)
			}
		}
	}
	for some := range slices.Chunk(frames, 8) {
		for i, got := range pipelinetest.Run(t, some, &vision.Preprocess{Width: 19, Height: 25, Color: "rgb"}) {
			if d := distance(valuesOf(t, got.Tensors[0]), uprightRGB(some[i], 19, 25)); d > rounding {
				t.Errorf("%v is off by %v", some[i].Format, d)
			}
		}
	}
}

func TestLayoutAndTypeComeFromTheModel(t *testing.T) {
	const w, h, open = 7, 5, array.Open
	frame := noise(buffers.Format{Pixels: buffers.I420, Width: 23, Height: 9}, 3, 2)
	for _, c := range []struct {
		dtype                array.DType
		shape                []int
		input                string // of the card
		mean, std, low, high float64
	}{
		{array.Float32, []int{1, 3, h, w}, `"color": "rgb"`, 0, 1, 0, 255},
		{array.Float32, []int{1, h, w, 3}, `"color": "rgb", "mean": 127.5, "std": 127.5`, 127.5, 127.5, -1, 1},
		{array.Float32, []int{3, h, w}, `"color": "rgb", "std": 255`, 0, 255, 0, 1},
		{array.Float32, []int{h, w, 3}, `"color": "rgb"`, 0, 1, 0, 255},
		{array.Float32, []int{open, 3, open, open}, `"color": "rgb", "width": 7, "height": 5`, 0, 1, 0, 255},
		{array.Float32, []int{open, open, open, 3}, `"color": "rgb", "width": 7, "height": 5`, 0, 1, 0, 255},
		{array.Float32, []int{1, 1, h, w}, `"std": 255`, 0, 255, 0, 1},
		{array.Float16, []int{1, 3, h, w}, `"color": "rgb", "std": 255`, 0, 255, 0, 1},
		{array.Float64, []int{1, 3, h, w}, `"color": "rgb"`, 0, 1, 0, 255},
		{array.Uint8, []int{1, h, w, 1}, ``, 0, 1, 0, 255},
		{array.Uint8, []int{1, h, w, 3}, `"color": "rgb"`, 0, 1, 0, 255},
		{array.Uint8, []int{1, h, w, 3}, `"color": "rgb", "mean": 64, "std": 0.5`, 64, 0.5, 0, 255},
		{array.Int8, []int{1, h, w, 3}, `"color": "rgb"`, 128, 1, -128, 127},
		{array.Int8, []int{1, 3, h, w}, `"color": "rgb", "mean": 100, "std": 0.5`, 100, 0.5, -128, 127},
		{array.Uint16, []int{1, 3, h, w}, `"color": "rgb", "mean": 100, "std": 0.002`, 100, 0.002, 0, 65535},
		{array.Int32, []int{1, h, w, 3}, `"color": "rgb", "mean": 128`, 128, 1, -128, 127},
	} {
		t.Run(fmt.Sprint(c.dtype, c.shape), func(t *testing.T) {
			model := save(t, echo(c.dtype, c.shape...), `{"input": {`+c.input+`}}`)
			frames := []*buffers.Buffer{frame}
			got := pipelinetest.Run(t, frames, &vision.Preprocess{}, &vision.Infer{Model: model})[0].Tensors[0]
			if got.DType() != tensor.DType(c.dtype) || len(got.Shape()) != len(c.shape) {
				t.Fatalf("got %v", got)
			}
			if channels := c.shape[len(c.shape)-1]; channels == 1 || channels == 3 {
				got = tensor.PermuteDims(tensor.Reshape(got, h*w, channels), 1, 0)
			}
			e := vision.Preprocess{
				Width:  w,
				Height: h,
				Color:  "rgb",
				Fit:    "stretch",
				Fill:   new(0.0),
				Mean:   []float64{c.mean},
				Std:    []float64{c.std},
			}
			if got.Size() == h*w {
				e.Color = "gray"
			}
			want, tolerance := expectedInput(frame, e), 0.1/c.std
			for i, v := range want {
				want[i] = min(max(v, c.low), c.high)
			}
			if c.dtype.IsInteger() {
				tolerance += 0.5
			}
			if d := distance(valuesOf(t, got), want); d > tolerance {
				t.Errorf("it is off by %v", d)
			}
		})
	}
}

func TestPropertiesOverrideTheCard(t *testing.T) {
	model := save(t, echo(array.Float32, 1, 3, array.Open, array.Open),
		`{"input": {"width": 8, "height": 8, "color": "rgb", "fit": "letterbox", "fill": 114, "mean": 5, "std": 2}}`)
	frame := noise(buffers.Format{Pixels: buffers.NV12, Width: 20, Height: 6}, 0, 3)
	fromCard := vision.Preprocess{
		Width:  8,
		Height: 8,
		Color:  "rgb",
		Fit:    "letterbox",
		Fill:   new(114.0),
		Mean:   []float64{5},
		Std:    []float64{2},
	}
	all := vision.Preprocess{
		Width:  6,
		Height: 9,
		Color:  "bgr",
		Fit:    "letterbox-top-left",
		Fill:   new(0.0),
		Mean:   []float64{0},
		Std:    []float64{1, 2, 3},
	}
	for _, c := range []struct{ given, want vision.Preprocess }{{vision.Preprocess{}, fromCard}, {all, all}} {
		got := pipelinetest.Run(t, []*buffers.Buffer{frame}, &c.given, &vision.Infer{Model: model})[0].Tensors[0]
		if d := distance(valuesOf(t, got), expectedInput(frame, c.want)); d > rounding {
			t.Errorf("%+v is off by %v", c.given, d)
		}
	}
}

// ffmpeg runs that program on some input, and returns what it writes.
func ffmpeg(t *testing.T, input []byte, args ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), testenv.Tool(t, "ffmpeg"), append([]string{"-v", "error"}, args...)...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, &complaints)
	}
	return output
}

// exactly has FFmpeg interpolate chroma for every pixel, and round with care.
const exactly = "flags=bilinear+accurate_rnd+full_chroma_int+full_chroma_inp"

// toRGB returns FFmpeg's filters from YUV to RGB. They go by way of 4:4:4, since in one step it takes the nearest
// row of chroma, and of 16 bits, so that they round only once.
func toRGB(matrix, levels string) string {
	return fmt.Sprintf(
		"scale=in_range=%[2]s:out_range=%[2]s:in_h_chr_pos=128:in_v_chr_pos=128:%[3]s,format=yuv444p16le,"+
			"scale=in_color_matrix=%[1]s:in_range=%[2]s:%[3]s",
		matrix,
		levels,
		exactly,
	)
}

func planesOfRGB(packed []byte) []float64 {
	planes := make([]float64, len(packed))
	for i, v := range packed {
		planes[i%3*len(packed)/3+i/3] = float64(v)
	}
	return planes
}

// gradient spans most colours.
func gradient(channel int, x, y float64) float64 {
	return [3]float64{128 + 110*math.Sin(20*x+9*y), 40 + 176*x, 216 - 176*y}[channel]
}

func TestColourMatchesFFmpeg(t *testing.T) {
	names := map[buffers.PixelFormat]string{
		buffers.I420: "yuv420p",
		buffers.NV12: "nv12",
		buffers.Y42B: "yuv422p",
		buffers.Y444: "yuv444p",
	}
	matrices := map[buffers.Matrix]string{buffers.BT601: "bt601", buffers.BT709: "bt709", buffers.BT2020: "bt2020"}
	for i, color := range colors[2:] {
		for _, pixels := range []buffers.PixelFormat{buffers.I420, pixelFormats[1+i%3]} {
			// FFmpeg stretches the chroma of an odd size by half a sample, so it gets the even frame around ours.
			f, width, height := buffers.Format{Pixels: pixels, Width: 320, Height: 240, Color: color}, 320-i%2, 240-i%2
			var packed []byte
			for _, plane := range paint(noise(f, 0, 0), gradient).Planes {
				packed = append(packed, plane.Data...)
			}
			scale := toRGB(matrices[color.Matrix], map[bool]string{true: "pc", false: "tv"}[color.FullRange])
			want := ffmpeg(
				t,
				packed,
				"-f",
				"rawvideo",
				"-pix_fmt",
				names[pixels],
				"-s",
				fmt.Sprint(f.Width, "x", f.Height),
				"-i",
				"-",
				"-vf",
				fmt.Sprintf("%s,format=rgb24,crop=%d:%d:0:0", scale, width, height),
				"-f",
				"rawvideo",
				"-pix_fmt",
				"rgb24",
				"-",
			)
			padded := paint(noise(f, 45, 0), gradient)
			padded.Format.Width, padded.Format.Height = width, height
			got := pipelinetest.Run(
				t,
				[]*buffers.Buffer{padded},
				&vision.Preprocess{Width: width, Height: height, Color: "rgb"},
			)
			if d := distance(valuesOf(t, got[0].Tensors[0]), planesOfRGB(want)); d > 2 {
				t.Errorf("%v is off by %v", padded.Format, d)
			}
		}
	}
}
