package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// work counts what the job did, since one that does nothing stays flat too.
type work struct {
	mu     sync.Mutex
	counts map[string]int
	frames map[string]frameCount // by source
}

// A frameCount is what came of one camera's frames.
type frameCount struct {
	results    int
	numbered   int // the frames that the job gave a number, which it also does to those that it drops
	last       time.Time
	longestGap time.Duration
}

func (f frameCount) dropped() int {
	return f.numbered - f.results
}

// newWork lists what must happen.
func newWork() *work {
	w := &work{frames: map[string]frameCount{}, counts: map[string]int{
		"changes of size":          0,
		"viewer's messages, video": 0,
		"viewer's messages, jpeg":  0,
	}}
	for _, source := range sources {
		for _, event := range []string{"enter", "cross", "clip"} {
			w.counts[event+" events, "+source] = 0
		}
	}
	return w
}

func (w *work) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

func (w *work) countFrame(source string, number int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.frames[source]
	if number < f.numbered {
		return // it only brings events
	}
	if f.results > 0 {
		f.longestGap = max(f.longestGap, time.Since(f.last))
	}
	f.results++
	f.numbered = number + 1
	f.last = time.Now()
	w.frames[source] = f
}

func (w *work) framesOf(source string) frameCount {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.frames[source]
}

func (w *work) readResults(from io.Reader) error {
	sizes := map[string][2]int{}
	for lines := json.NewDecoder(from); lines.More(); {
		var r struct {
			Source        string
			Frame         int
			Width, Height int
			Events        []struct{ Type string }
		}
		if err := lines.Decode(&r); err != nil {
			return err
		}
		w.countFrame(r.Source, r.Frame)
		w.count("results, " + r.Source)
		for _, event := range r.Events {
			w.count(event.Type + " events, " + r.Source)
		}
		if size, seen := sizes[r.Source]; seen && size != [2]int{r.Width, r.Height} {
			w.count("changes of size")
		}
		sizes[r.Source] = [2]int{r.Width, r.Height}
	}
	return nil
}

func (w *work) report(last reading, clipFolder string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	clips, err := filepath.Glob(filepath.Join(clipFolder, "*", "*"))
	kept := 0
	for _, clip := range clips {
		if info, err := os.Stat(clip); err == nil {
			kept += int(info.Size())
		}
	}
	if kept > clipBytes {
		err = fmt.Errorf("the clips take %d bytes, of %d allowed", kept, clipBytes)
	}
	w.counts["clips kept"] = len(clips)
	w.counts["bytes of clips kept"] = kept
	w.counts["reconnections"] = int(last["weft_reconnects_total"])
	w.counts["packets lost"] = int(last["weft_packets_lost_total"])
	fmt.Println()
	for _, what := range slices.Sorted(maps.Keys(w.counts)) {
		fmt.Printf("%8d %s\n", w.counts[what], what)
		if w.counts[what] == 0 {
			err = errors.Join(err, errors.New("there were no "+what))
		}
	}
	return err
}
