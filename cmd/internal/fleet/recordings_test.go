package fleet

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func runAttempt(t *testing.T, attempt int64, line string) error {
	t.Helper()
	files := recordings{attempt: attempt}
	defer files.release()
	p, err := files.build(line, nil)
	if err != nil {
		return err
	}
	return p.Run(t.Context())
}

// filesHere returns the contents of each file under the current folder.
func filesHere(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := os.ReadFile(name)
		all[name] = string(contents)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestNoRestartOverwritesARecording(t *testing.T) {
	const h264 = "x264enc ! h264parse ! "
	for sink, want := range map[string]string{
		"filesink location=a.yuv":                    "a-2.yuv",
		"jpegenc ! filesink location=a":              "a-2",
		"jpegenc ! gst:filesink location=a%d.jpg":    "a%d-2.jpg",
		"jpegenc ! multifilesink location=a-%d.jpg":  "a-2-0.jpg",
		"jpegenc ! multifilesink location=a%02x":     "a2-00",
		"jpegenc ! multifilesink location=a%.3u":     "a2-000",
		"jpegenc ! multifilesink index=3":            "2-00003",
		h264 + "splitmuxsink location=a%02d.mp4":     "a2-00.mp4",
		h264 + "splitmuxsink location=a.mp4":         "a-2.mp4",
		h264 + "hlssink2 playlist-length=0":          "playlist-2.m3u8",
		h264 + "d.video_0 dashsink name=d muxer=mp4": "2/dash.mpd",
	} {
		t.Run(sink, func(t *testing.T) {
			t.Chdir(t.TempDir())
			var before map[string]string
			for i, pattern := range []string{"black", "white", "smpte"} {
				line := "videotestsrc num-buffers=2 pattern=" + pattern + " ! video/x-raw,width=32,height=32 ! " + sink
				wantError(t, runAttempt(t, min(int64(i)+1, 2), line), "") // a number may come again
				after := filesHere(t)
				for name, contents := range before {
					if after[name] != contents {
						t.Errorf("run %d has changed %s", i+1, name)
					}
				}
				if len(after) <= len(before) || slices.Contains(slices.Collect(maps.Values(after)), "") {
					t.Errorf("after run %d there are %q", i+1, slices.Sorted(maps.Keys(after)))
				}
				before = after
			}
			if before[want] == "" {
				t.Errorf("there is no %s in %q", want, slices.Sorted(maps.Keys(before)))
			}
		})
	}
}

func TestDatasetFoldersAndResumedJobsKeepTheirNames(t *testing.T) {
	t.Chdir(t.TempDir())
	const result = `{"source":"s","file":"a.jpg","frame":0,"width":8,"height":8,"detections":[]}`
	wantError(t, os.WriteFile("in", []byte(result), 0o600), "")
	wantError(t, runAttempt(t, 1, "videotestsrc num-buffers=1 ! photosink location=photos"), "")
	for attempt := range int64(2) {
		for _, line := range []string{
			"jsonsrc location=in ! datasetsink format=yolo location=yolo",
			"jsonsrc location=in ! datasetsink format=mot location=mot",
			"multifilesrc location=photos resume=p ! decodebin ! datasetsink format=csv location=a.csv",
		} {
			wantError(t, runAttempt(t, attempt+1, line), "")
		}
	}
	want := []string{
		"a.csv", "in", "mot/photos.txt", "p", "photos/videotestsrc0_000000.jpg",
		"yolo/classes.txt", "yolo/data.yaml", "yolo/labels/a.txt",
	}
	if got := slices.Sorted(maps.Keys(filesHere(t))); !slices.Equal(got, want) {
		t.Errorf("there are %q, want %q", got, want)
	}
}

func TestATableOfCountsIsContinuedByTheNextAttempt(t *testing.T) {
	t.Chdir(t.TempDir())
	for attempt := range int64(2) {
		result := fmt.Sprintf(`{"source":"s","frame":0,"time":"2026-01-01T08:00:0%dZ","width":8,"height":8,`+
			`"events":[{"type":"cross","line":"door","direction":"in","label":"person"}]}`, attempt)
		wantError(t, os.WriteFile("in", []byte(result), 0o600), "")
		wantError(t, runAttempt(t, attempt+1, "jsonsrc location=in ! countsink location=a.csv"), "")
	}
	if got := filesHere(t); len(got) != 2 || !strings.Contains(got["a.csv"], "door,in,person,2,") {
		t.Errorf("there are %q", got)
	}
}

func TestWhatLosesNoRecordingKeepsItsName(t *testing.T) {
	for sink, want := range map[string][]string{
		"jpegenc ! filesink location=a append=true":   {"a"},
		"jpegenc ! multifilesink location=latest.jpg": {"latest.jpg"},
		"filesink location=/dev/null":                 nil,
		"photosink location=a":                        {"a/videotestsrc0_000000.jpg", "a/videotestsrc0_000001.jpg"},
		"x264enc ! h264parse ! hlssink2":              {"playlist.m3u8", "segment00000.ts", "segment2-00000.ts"},
	} {
		t.Chdir(t.TempDir())
		for attempt := range int64(2) {
			line := "videotestsrc num-buffers=2 ! video/x-raw,width=32,height=32 ! " + sink
			wantError(t, runAttempt(t, attempt+1, line), "")
		}
		if got := slices.Sorted(maps.Keys(filesHere(t))); !slices.Equal(got, want) {
			t.Errorf("%s wrote %q, want %q", sink, got, want)
		}
	}
}

func TestOwnersAtOnceChooseDifferentNames(t *testing.T) {
	t.Chdir(t.TempDir())
	var owners sync.WaitGroup
	for range 4 {
		owners.Go(func() { wantError(t, runAttempt(t, 1, "videotestsrc num-buffers=1 ! filesink location=a"), "") })
	}
	owners.Wait()
	if got := slices.Sorted(maps.Keys(filesHere(t))); !slices.Equal(got, []string{"a", "a-1", "a-1-2", "a-1-3"}) {
		t.Errorf("they wrote %q", got)
	}
}

func TestALineThatCannotRunLeavesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	wantError(t, runAttempt(t, 1, "filesrc location=absent ! filesink location=a"), "cannot read absent")
	const sharing = "videotestsrc ! tee name=t ! filesink location=a t. ! filesink location=a"
	wantError(t, runAttempt(t, 1, sharing), "its own")
	if got := filesHere(t); len(got) > 0 {
		t.Errorf("there are %q", got)
	}
}
