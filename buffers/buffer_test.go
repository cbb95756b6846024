package buffers_test

import (
	"testing"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

func TestRetainSharesBytesAndCopiesMetadata(t *testing.T) {
	type note string
	pixels, tensor := allocator.Wrap([]byte("pixels"), nil), allocator.Wrap(nil, nil)
	b := buffers.New(
		buffers.Format{Media: "a/b"},
		pixels,
		buffers.Plane{Data: pixels.Bytes()},
		buffers.Plane{Data: []byte("more")},
	)
	b.Hold(tensor)
	b.Detections = []buffers.Detection{{Label: "cat", Keypoints: []buffers.Point{{X: 1}}}}
	buffers.Attach(b, note("first"))
	buffers.Attach(b, 7)

	kept := b.Retain()
	kept.Detections[0].Label, kept.Planes[0].Stride = "dog", 3
	kept.Detections[0].Keypoints[0].X++
	if b.Detections[0].Keypoints[0].X != 1 {
		t.Error("the keypoints are shared")
	}
	buffers.Attach(kept, note("second"))
	if n, _ := buffers.Attached[note](b); n != "first" || b.Detections[0].Label != "cat" || b.Planes[0].Stride != 0 {
		t.Errorf("a change to the copy shows in the original: %+v", b)
	}
	n, _ := buffers.Attached[note](kept)
	number, _ := buffers.Attached[int](kept)
	if n != "second" || number != 7 || &kept.Bytes()[0] != &b.Bytes()[0] ||
		kept.Size() != 10 {
		t.Errorf("the copy is %+v", kept)
	}
	if _, ok := buffers.Attached[string](kept); ok {
		t.Error("found metadata that was never attached")
	}

	b.Release()
	b.Release()
	if !pixels.Alive() || !tensor.Alive() || b.Bytes() != nil || b.Detections[0].Label != "cat" {
		t.Error("a release must give up its own bytes, and keep its metadata")
	}
	kept.Release()
	if pixels.Alive() || tensor.Alive() {
		t.Error("memory outlived its last buffer")
	}
}
