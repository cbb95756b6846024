package output

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
)

// What a feed keeps for new viewers is bounded. Past either bound, they wait for the next key frame.
const (
	mostKeptItems = 2000
	mostKeptBytes = 32 << 20
)

// A scene is what the page draws on a frame.
type scene struct {
	result
	At     float64        `json:"at"` // in seconds, on the video's timeline
	Shapes buffers.Shapes `json:"shapes,omitempty"`
}

func sceneOf(b *buffers.Buffer) *scene {
	shapes, _ := buffers.Attached[buffers.Shapes](b)
	return &scene{result: resultOf(b), Shapes: shapes}
}

// An item is a coded frame, or what was found in a frame, perhaps with its picture. Viewers share it.
type item struct {
	sample *fmp4.Sample
	scene  *scene
	still  []byte
}

func (i item) isKey() bool { return i.sample != nil && i.sample.Key }

// A feed hands one source's frames to its viewers, and waits for none of them.
type feed struct {
	open  context.Context
	close context.CancelFunc

	mu        sync.Mutex
	viewers   []*viewer
	playable  bool // browsers can play the source's own stream
	stream    fmp4.Stream
	shift     time.Duration // from the source's timestamps to the video's
	kept      []item        // since the last key frame
	keptBytes int
	encoding  bool
}

func newFeed() *feed {
	f := &feed{}
	f.open, f.close = context.WithCancel(context.Background())
	return f
}

func (f *feed) join(wantsStills bool) *viewer {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := &viewer{wantsStills: wantsStills, items: make(chan item, mostWaiting), stills: make(chan item, 1)}
	if !f.getsStills(v) {
		v.past, v.inStep = slices.Clone(f.kept), len(f.kept) > 0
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

func (f *feed) addCoded(b *buffers.Buffer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.playable = b.Format.Media == "video/x-h264" && b.Format.Orientation == buffers.Upright; !f.playable {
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
	f.playable, f.kept = false, nil
}

// addScene reports whether the frame should be encoded, after which addStill must be called.
func (f *feed) addScene(s *scene) (encode bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s.At = round(s.PTS+f.shift.Seconds(), 1e6)
	f.add(item{scene: s})
	encode = !f.encoding && slices.ContainsFunc(f.viewers, func(v *viewer) bool { return f.getsStills(v) && len(v.stills) == 0 })
	f.encoding = f.encoding || encode
	return encode
}

func (f *feed) addStill(s *scene, still []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.encoding = false
	for _, v := range f.viewers {
		if still != nil && f.getsStills(v) && len(v.stills) == 0 {
			v.stills <- item{scene: s, still: still}
		}
	}
}

func (f *feed) add(i item) {
	switch {
	case i.isKey():
		f.kept, f.keptBytes = []item{i}, i.sample.Size()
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
