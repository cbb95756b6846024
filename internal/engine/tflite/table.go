package tflite

import (
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A file is a flatbuffer whose offsets are checked before they are followed, which the library leaves to
// its caller. It keeps its first error, after which every table is empty.
type file struct {
	data []byte
	err  error
	// budget is how many more list entries may be read. Lists can be shared, so without it a small file
	// could unfold to any size.
	budget int
}

func newFile(data []byte) *file { return &file{data: data, budget: len(data)} }

func (f *file) failf(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
}

// holds reports whether size bytes from an offset lie within the file, and fails it if not.
func (f *file) holds(offset, size int) bool {
	if offset < 0 || size < 0 || size > len(f.data)-offset {
		f.failf("the TFLite file is truncated or damaged: it refers to byte %d of %d", offset+size, len(f.data))
	}
	return f.err == nil
}

func (f *file) spend(entries int) bool {
	f.budget -= entries
	if f.budget < 0 {
		f.failf("the TFLite file is damaged: its lists hold more than the file does")
	}
	return f.err == nil
}

// follow returns where the offset that is stored at a place leads.
func (f *file) follow(at int) int { return at + int(flatbuffers.GetUOffsetT(f.data[at:])) }

// A table has fields, numbered as schema.fbs lists them. An absent one, at 0, has none.
type table struct {
	*file
	at int
}

func (f *file) tableAt(at int) table {
	if !f.holds(at, flatbuffers.SizeSOffsetT) {
		return table{file: f}
	}
	vtable := at - int(flatbuffers.GetSOffsetT(f.data[at:]))
	if !f.holds(vtable, flatbuffers.SizeVOffsetT) {
		return table{file: f}
	}
	size := int(flatbuffers.GetVOffsetT(f.data[vtable:]))
	if !f.holds(vtable, (size+1)&^1) { // its entries are two bytes each
		return table{file: f}
	}
	return table{f, at}
}

// field returns where a field of a size is, or 0 if it is absent.
func (t table) field(number, size int) int {
	if t.at == 0 {
		return 0
	}
	raw := flatbuffers.Table{Bytes: t.data, Pos: flatbuffers.UOffsetT(t.at)}
	entry := (flatbuffers.VtableMetadataFields + number) * flatbuffers.SizeVOffsetT
	offset := int(raw.Offset(flatbuffers.VOffsetT(entry)))
	if offset == 0 || !t.holds(t.at+offset, size) {
		return 0
	}
	return t.at + offset
}

func scalar[T any](t table, number, size int, get func([]byte) T, otherwise T) T {
	if at := t.field(number, size); at != 0 {
		return get(t.data[at:])
	}
	return otherwise
}

func (t table) intOr(number int, otherwise int32) int {
	return int(scalar(t, number, 4, flatbuffers.GetInt32, otherwise))
}

func (t table) int(number int) int  { return t.intOr(number, 0) }
func (t table) long(number int) int { return int(scalar(t, number, 8, flatbuffers.GetInt64, 0)) }
func (t table) enum(number int) int { return int(scalar(t, number, 1, flatbuffers.GetInt8, 0)) }

func (t table) flag(number int) bool { return t.enum(number) != 0 }

func (t table) float(number int) float64 {
	return float64(scalar(t, number, 4, flatbuffers.GetFloat32, 0))
}

func (t table) table(number int) table {
	if at := t.field(number, flatbuffers.SizeUOffsetT); at != 0 {
		return t.tableAt(t.follow(at))
	}
	return table{file: t.file}
}

// vector returns where the elements of a list start, and how many there are.
func (t table) vector(number, size int) (start, count int) {
	at := t.field(number, flatbuffers.SizeUOffsetT)
	if at == 0 || !t.holds(t.follow(at), flatbuffers.SizeUOffsetT) {
		return 0, 0
	}
	at = t.follow(at)
	start, count = at+flatbuffers.SizeUOffsetT, int(flatbuffers.GetUint32(t.data[at:]))
	if !t.holds(start, count*size) {
		return 0, 0
	}
	return start, count
}

func (t table) bytes(number int) []byte {
	start, count := t.vector(number, 1)
	return t.data[start : start+count]
}

func list[T any](t table, number, size int, get func(at int) T) []T {
	start, count := t.vector(number, size)
	if count == 0 || !t.spend(count) {
		return nil
	}
	values := make([]T, count)
	for i := range values {
		values[i] = get(start + i*size)
	}
	return values
}

func (t table) text(number int) string {
	if data := t.bytes(number); t.spend(len(data) / 4) {
		return string(data)
	}
	return ""
}

func (t table) ints(number int) []int {
	return list(t, number, 4, func(at int) int { return int(flatbuffers.GetInt32(t.data[at:])) })
}

func (t table) tables(number int) []table {
	return list(t, number, flatbuffers.SizeUOffsetT, func(at int) table { return t.tableAt(t.follow(at)) })
}
