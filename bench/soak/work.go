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
)

// work counts what the job did, since one that does nothing stays flat too.
type work struct {
	mu     sync.Mutex
	counts map[string]int
}

// newWork lists what must happen.
func newWork() *work {
	w := &work{counts: map[string]int{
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

func (w *work) readResults(from io.Reader) error {
	sizes := map[string][2]int{}
	for lines := json.NewDecoder(from); lines.More(); {
		var r struct {
			Source        string
			Width, Height int
			Events        []struct{ Type string }
		}
		if err := lines.Decode(&r); err != nil {
			return err
		}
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
