package output

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
	"github.com/weft/weft/internal/rounding"
)

// What a feed keeps for new viewers is bounded. Past either bound, they wait for the next key frame.
const (
	mostKeptItems = 2000
	mostKeptBytes = 32 << 20
)

// An annotation is what the page draws on a frame.
type annotation struct {
	result
	At     float64        `json:"at"` // in seconds, on the video's timeline
	Shapes buffers.Shapes `json:"shapes,omitempty"`

	PixelAspect float64 `json:"pixelAspect"`
}

func annotationOf(b *buffers.Buffer) *annotation {
	shapes, _ := buffers.Attached[buffers.Shapes](b)
	a := &annotation{result: resultOf(b), Shapes: shapes, PixelAspect: pixelAspectOf(b.Format)}
	a.dropEmbeddings() // they are not drawn
	return a
}

// An item is a coded frame, or what was found in a frame, perhaps with its picture, or the news that the source has
// gone offline or come back. Viewers share it.
type item struct {
	sample     *fmp4.Sample
	annotation *annotation
	still      []byte
	online     *bool
}

func (i item) isKey() bool { return i.sample != nil && i.sample.Key }

// A feed hands one source's frames to its viewers, and waits for none of them.
type feed struct {
	open  context.Context // done once the source has ended
	close context.CancelFunc

	mu        sync.Mutex
	viewers   []*viewer
	playable  bool // browsers can play the source's own stream
	stream    fmp4.Stream
	shift     time.Duration // from the source's timestamps to the video's
	kept      []item        // since the last key frame
	keptBytes int
	encoding  bool // a still (one frame as a JPEG) is being made
	offline   bool
}

func newFeed() *feed {
	f := &feed{}
	f.open, f.close = context.WithCancel(context.Background())
	return f
}

// join adds a viewer. One that gets video starts with what is kept, so it need not wait for a key frame.
func (f *feed) join(wantsStills bool) *viewer {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := &viewer{
		wantsStills: wantsStills,
		items:       make(chan item, mostQueuedItems),
		stills:      make(chan item, 1),
		online:      make(chan bool, 1),
	}
	if f.offline {
		v.tellOnline(false)
	}
	if !f.getsStills(v) {
		v.past = slices.Clone(f.kept)
		v.inSync = len(f.kept) > 0
	}
	f.viewers = append(f.viewers, v)
	return v
}

func (f *feed) leave(v *viewer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.viewers = slices.DeleteFunc(f.viewers, func(other *viewer) bool { return other == v })
}

func (f *feed) getsStills(v *viewer) bool { return v.wantsStills || !f.playable }

// awaitsStill reports whether a viewer gets stills, and has room for the next.
func (f *feed) awaitsStill(v *viewer) bool { return f.getsStills(v) && len(v.stills) == 0 }

// sendsStills reports whether any viewer gets stills.
func (f *feed) sendsStills() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.viewers, f.getsStills)
}

func (f *feed) addCoded(b *buffers.Buffer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.playable = b.Format.Media == "video/x-h264" && b.Format.Orientation == buffers.Upright
	if !f.playable {
		f.kept = nil
		return
	}
	sample, err := f.stream.Add(b)
	if err != nil || sample == nil { // the stream goes on from the next key frame
		return
	}
	f.shift = sample.Shown - sample.PTS
	f.keptBytes += sample.Size()
	f.add(item{sample: sample})
}

// stopCoded has the viewers get stills from now on.
func (f *feed) stopCoded() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.playable = false
	f.kept = nil
}

// goOffline tells the viewers, and forgets the last frames, which a new viewer would take for the present.
func (f *feed) goOffline() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = nil
	f.setOffline(true)
}

// setOffline needs f.mu.
func (f *feed) setOffline(offline bool) {
	if offline == f.offline {
		return
	}
	f.offline = offline
	for _, v := range f.viewers {
		v.tellOnline(!offline)
	}
}

func (f *feed) addAnnotation(a *annotation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.setOffline(false)
	a.At = rounding.To(a.PTS+f.shift.Seconds(), 1e6)
	f.add(item{annotation: a})
}

// beginStill reports whether a frame should be encoded, after which addStill must be called.
func (f *feed) beginStill() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.encoding || !slices.ContainsFunc(f.viewers, f.awaitsStill) {
		return false
	}
	f.encoding = true
	return true
}

// addStill takes the JPEG that beginStill asked for, or nil if there is none.
func (f *feed) addStill(a *annotation, still []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.encoding = false
	for _, v := range f.viewers {
		if still != nil && f.awaitsStill(v) {
			v.stills <- item{annotation: a, still: still}
		}
	}
}

// add keeps an item for new viewers, and offers it to those that get video. The caller holds f.mu.
func (f *feed) add(i item) {
	switch {
	case i.isKey():
		f.kept = []item{i}
		f.keptBytes = i.sample.Size()
	case len(f.kept) == 0 || len(f.kept) == mostKeptItems || f.keptBytes > mostKeptBytes:
		f.kept = nil
	default:
		f.kept = append(f.kept, i)
	}
	for _, v := range f.viewers {
		if !f.getsStills(v) {
			v.offer(i)
		}
	}
}
