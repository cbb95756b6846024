package phototest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"image/jpeg"
	"maps"
	"slices"
)

// Tags are a TIFF's, by number. Each is written as 16-bit integers.
type Tags map[uint16][]int

// A TIFF says how to store [Pattern]. The zero value is one strip of uncompressed RGB.
type TIFF struct {
	Tags      Tags                  // added to the usual ones, or in their place
	Samples   func(x, y int) []byte // of a pixel, if not its RGB
	Sixteen   bool                  // bits a sample
	BigEndian bool
	Big       bool // BigTIFF
	Planar    bool
	Tiled     bool
	Deflate   bool // with the horizontal predictor
	JPEG      bool // as YCbCr
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (t TIFF) order() byteOrder {
	if t.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Bytes returns the file, whose tags come before its pixels.
func (t TIFF) Bytes() []byte {
	const pixelsAt, tileSide = 2048, 32
	if t.Samples == nil {
		t.Samples = rgbAt
	}
	samples := len(t.Samples(0, 0))
	tags := Tags{256: {Width}, 257: {Height}, 258: {8}, 259: {1}, 262: {2}, 277: {samples}, 296: {2}, 339: {1}}
	size, planes := image.Pt(Width, Height), 1
	offsetsTag, sizesTag := uint16(273), uint16(279)
	if t.Tiled {
		size, offsetsTag, sizesTag = image.Pt(tileSide, tileSide), 324, 325
		tags[322], tags[323] = []int{tileSide}, []int{tileSide}
	}
	if t.Planar {
		planes, tags[284] = samples, []int{2}
	}
	if t.Sixteen {
		tags[258] = []int{16}
	}
	if t.Deflate {
		tags[259], tags[317] = []int{8}, []int{2}
	}
	if t.JPEG {
		tags[259], tags[262] = []int{7}, []int{6}
	}
	var pixels []byte
	for plane := range planes {
		for y := 0; y < Height; y += size.Y {
			for x := 0; x < Width; x += size.X {
				chunk := t.chunk(image.Rect(x, y, x+size.X, y+size.Y), plane)
				tags[offsetsTag] = append(tags[offsetsTag], pixelsAt+len(pixels))
				tags[sizesTag] = append(tags[sizesTag], len(chunk))
				pixels = append(pixels, chunk...)
			}
		}
	}
	maps.Copy(tags, t.Tags)
	header := t.header(tags)
	return slices.Concat(header, make([]byte, pixelsAt-len(header)), pixels)
}

// chunk returns a strip or tile.
func (t TIFF) chunk(area image.Rectangle, plane int) []byte {
	var coded bytes.Buffer
	if t.JPEG {
		_ = jpeg.Encode(&coded, draw(area), &jpeg.Options{Quality: 95})
		return coded.Bytes()
	}
	var data []byte
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			for i, sample := range t.Samples(x, y) {
				value := uint16(sample) * 0x100
				if t.Deflate && x > area.Min.X {
					value -= uint16(t.Samples(x-1, y)[i]) * 0x100
				}
				switch {
				case t.Planar && i != plane:
				case t.Sixteen:
					data = t.order().AppendUint16(data, value)
				default:
					data = append(data, byte(value>>8))
				}
			}
		}
	}
	if !t.Deflate {
		return data
	}
	w := zlib.NewWriter(&coded)
	_, _ = w.Write(data)
	_ = w.Close()
	return coded.Bytes()
}

// header returns the start of a file, its one directory, and the values that do not fit in that.
func (t TIFF) header(tags Tags) []byte {
	const typeShort = 3
	order, offsetSize := t.order(), 4
	appendOffset := func(data []byte, n int) []byte { return order.AppendUint32(data, uint32(n)) }
	data := []byte("II")
	if t.BigEndian {
		data = []byte("MM")
	}
	if t.Big {
		offsetSize = 8
		appendOffset = func(data []byte, n int) []byte { return order.AppendUint64(data, uint64(n)) }
		data = append(order.AppendUint16(order.AppendUint16(data, 43), 8), 0, 0)
		data = appendOffset(appendOffset(data, 16), len(tags))
	} else {
		data = order.AppendUint16(appendOffset(order.AppendUint16(data, 42), 8), uint16(len(tags)))
	}
	var outside []byte
	outsideAt := len(data) + len(tags)*(4+2*offsetSize) + offsetSize
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		data = appendOffset(order.AppendUint16(order.AppendUint16(data, tag), typeShort), len(tags[tag]))
		var values []byte
		for _, value := range tags[tag] {
			values = order.AppendUint16(values, uint16(value))
		}
		if len(values) <= offsetSize {
			data = slices.Concat(data, values, make([]byte, offsetSize-len(values)))
		} else {
			data = appendOffset(data, outsideAt+len(outside))
			outside = append(outside, values...)
		}
	}
	return append(appendOffset(data, 0), outside...)
}
