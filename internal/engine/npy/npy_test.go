package npy

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/test/testenv"
)

func file(version byte, header, elements string) []byte {
	size := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		size = size[:2]
	}
	return []byte(magic + string([]byte{version, 0}) + string(size) + header + elements)
}

func plain(descr, shape, elements string) []byte {
	return file(1, "{'descr': "+descr+", 'fortran_order': False, 'shape': "+shape+", }\n", elements)
}

func same(a, b array.Array) bool { return a.Equal(b.Type) && bytes.Equal(a.Data, b.Data) }

var examples = []struct {
	file []byte
	want array.Array
}{
	{plain("'<f4'", "()", "\x00\x00\x80\x3f"), array.Of([]float32{1})},
	{plain("'>i2'", "(2L,)", "\x01\x00\xff\xfe"), array.Of([]int16{256, -2}, 2)},
	{plain("'|b1'", "(0, 3)", ""), array.Of([]bool{}, 0, 3)},
	{
		file(2, `{"shape":(2,3),"fortran_order":True,"descr":"u1"}`, "\x01\x04\x02\x05\x03\x06"),
		array.Of([]uint8{1, 2, 3, 4, 5, 6}, 2, 3),
	},
	{
		file(3, "{'descr':'>u2','fortran_order':True,'shape':(2,1,2)}", "\x00\x01\x00\x03\x00\x02\x00\x04"),
		array.Of([]uint16{1, 2, 3, 4}, 2, 1, 2),
	},
}

func TestRead(t *testing.T) {
	for _, e := range examples {
		if got, err := Read(e.file); err != nil || !same(got, e.want) {
			t.Errorf("%q gives %v %v, %v", e.file, got.Type, got.Data, err)
		}
		for size := range e.file {
			if _, err := Read(e.file[:size]); err == nil {
				t.Errorf("%q is accepted", e.file[:size])
			}
		}
	}
}

func TestBadFiles(t *testing.T) {
	for want, file := range map[string][]byte{
		"not a .npy file":                 []byte("PK\x03\x04"),
		"version 4":                       file(4, "{}", ""),
		`"c8" is not supported`:           plain("'<c8'", "()", ""),
		"does not describe a plain array": plain("[('x', '<f4')]", "()", ""),
		"not a list of sizes":             plain("'<f4'", "(n,)", ""),
		"negative":                        plain("'<f4'", "(-1,)", ""),
		`"one tensor" limit`:              plain("'<f4'", "(4294967296, 4294967296)", ""),
		"needs 1 bytes, but there are 2":  plain("'|u1'", "(1,)", "ab"),
	} {
		if _, err := Read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := array.DType(rapid.IntRange(int(array.Bool), int(array.Float64)).Draw(t, "dtype"))
		a := array.New(array.Type{DType: dtype, Shape: rapid.SliceOfN(rapid.IntRange(0, 3), 0, 4).Draw(t, "shape")})
		for i := range a.Len() {
			a.SetInt(i, rapid.Int64().Draw(t, "element"))
		}
		var written bytes.Buffer
		if err := Write(&written, a); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(written.Bytes()); err != nil || !same(got, a) {
			t.Fatalf("%q gives %v, %v", written.Bytes(), got.Type, err)
		}
	})
}

func TestWritesWhatNumPyDoes(t *testing.T) {
	for _, name := range []string{
		"silero_vad/input_1", "silero_vad/input_2", "ssd_mobilenet_v1_coco_uint8/output_3", "kws_dscnn_int8/input_0",
	} {
		want, err := os.ReadFile(testenv.Shared(t, "expected/tensors/"+name+".npy"))
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		a, err := Read(want)
		if err != nil || Write(&got, a) != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: got %.128q, %v; want %.128q", name, got.Bytes(), err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, e := range examples {
		f.Add(e.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if a, err := Read(file); err == nil && len(a.Data) != a.Bytes() {
			t.Errorf("%v has %d bytes", a.Type, len(a.Data))
		}
	})
}
