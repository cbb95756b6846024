package pipeline

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/weft/weft/buffers"
)

// A repeater remembers what a model last added to one stream's results, and adds the same to the frames that the model
// skips. The zero value remembers nothing.
//
// It works on whatever fields [buffers.Results] and [buffers.Detection] have, so a new field is repeated with no
// change here. Only events are left out, since they happen once.
type repeater struct {
	added   buffers.Results
	objects map[int]buffers.Detection // what was added to each that the frame had already, by objectKey
}

// objectKey knows a detection again: by its track, or else by its place in the list.
func objectKey(d *buffers.Detection, place int) int { return cmp.Or(d.Track, -1-place) }

// learn compares a frame's results after the model ran with those from before. A tracked object that got nothing this
// time gets what it got last, since a second model need not look at each object in each frame.
func (r *repeater) learn(before buffers.Results, after *buffers.Results) {
	known := r.objects
	r.objects = nil
	older := min(len(before.Detections), len(after.Detections))
	for i := range older {
		d := &after.Detections[i]
		added, isNew := addedToObject(before.Detections[i], *d)
		if !isNew {
			added, isNew = known[d.Track]
			addTo(d, cloneOf(added))
		}
		if isNew {
			r.remember(objectKey(d, i), cloneOf(added))
		}
	}
	added, _ := addedSince(before, *after)
	added.Events = nil
	r.added = added.Clone()
	rank(after, older)
}

// addedToObject is addedSince. It finds nothing if the list was reordered, so that these are two different objects.
func addedToObject(before, after buffers.Detection) (added buffers.Detection, found bool) {
	if before.Box != after.Box || before.Track != after.Track {
		return buffers.Detection{}, false
	}
	return addedSince(before, after)
}

func (r *repeater) remember(key int, added buffers.Detection) {
	if r.objects == nil {
		r.objects = map[int]buffers.Detection{}
	}
	r.objects[key] = added
}

// repeat adds what was last learnt to a frame's results.
func (r *repeater) repeat(results *buffers.Results) {
	older := len(results.Detections)
	for i := range older {
		d := &results.Detections[i]
		if added, known := r.objects[objectKey(d, i)]; known {
			addTo(d, cloneOf(added))
		}
	}
	addTo(results, r.added.Clone())
	rank(results, older)
}

// addedSince returns a struct with the items that each slice has gained, and each other field that has changed.
func addedSince[T buffers.Results | buffers.Detection](before, after T) (added T, found bool) {
	was, is := reflect.ValueOf(before), reflect.ValueOf(after)
	gained := reflect.ValueOf(&added).Elem()
	for i := range is.NumField() {
		old, now := was.Field(i), is.Field(i)
		switch now.Kind() {
		case reflect.Slice:
			if now.Len() > old.Len() {
				gained.Field(i).Set(now.Slice(old.Len(), now.Len()))
			}
		case reflect.Map:
			if now.Pointer() != old.Pointer() {
				gained.Field(i).Set(now)
			}
		default:
			if !now.Equal(old) {
				gained.Field(i).Set(now)
			}
		}
	}
	return added, !gained.IsZero()
}

// addTo is the reverse of addedSince: it appends to each slice, and replaces each other field that added has.
func addTo[T buffers.Results | buffers.Detection](to *T, added T) {
	target := reflect.ValueOf(to).Elem()
	gained := reflect.ValueOf(added)
	for i := range gained.NumField() {
		field, more := target.Field(i), gained.Field(i)
		switch {
		case more.IsZero():
		case more.Kind() == reflect.Slice:
			unshared := field.Slice3(0, field.Len(), field.Len())
			field.Set(reflect.AppendSlice(unshared, more))
		default:
			field.Set(more)
		}
	}
}

// rank puts the best first again, if detections were added to some older ones.
func rank(r *buffers.Results, older int) {
	if older > 0 && len(r.Detections) > older {
		slices.SortStableFunc(r.Detections, func(a, b buffers.Detection) int { return cmp.Compare(b.Score, a.Score) })
	}
}

func cloneOf(d buffers.Detection) buffers.Detection {
	return buffers.Results{Detections: []buffers.Detection{d}}.Clone().Detections[0]
}
