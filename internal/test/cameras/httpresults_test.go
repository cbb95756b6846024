//go:build cgo

package cameras_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/pipeline"
)

func TestAFileKnownByItsReplyReplacesResultsButNoCamerasLog(t *testing.T) {
	t.Parallel()
	const ofFile = `{"source":"old","frame":0,"pts":0}` + "\n"
	const ofCamera = `{"source":"old","frame":0,"pts":0,"time":"2026-01-02T03:04:05Z"}` + "\n"
	path := encodeClip(t, "a.ts", 10)
	contents := readFile(t, path)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := contents
		if r.URL.Path == "/booting" {
			body = []byte("Please wait")
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}))
	defer server.Close()
	file := "uridecodebin uri=" + server.URL + "/export"
	const funnel = "%s ! all. %s ! all. funnel name=all"
	for name, c := range map[string]struct {
		line, old string
		lines     int
	}{
		"a file":              {file, ofFile, 10},
		"two files":           {fmt.Sprintf(funnel, file, file), ofFile, 20},
		"and one from disk":   {fmt.Sprintf(funnel, file, "uridecodebin uri="+pipeline.Quote(path)), ofFile, 20},
		"and a camera":        {fmt.Sprintf(funnel, file, "videotestsrc is-live=true num-buffers=1"), ofFile, 12},
		"onto a camera's log": {file, ofFile + ofCamera, 12},
		"no video":            {"uridecodebin uri=" + server.URL + "/booting", ofFile, 1},
	} {
		results := filepath.Join(t.TempDir(), "r.jsonl")
		if err := os.WriteFile(results, []byte(c.old), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := pipeline.Parse(c.line + " ! jsonsink location=" + pipeline.Quote(results))
		if err != nil {
			t.Fatal(err)
		}
		err = p.Run(t.Context())
		got := string(readFile(t, results))
		if strings.Count(got, "\n") != c.lines || strings.Count(got, `{"source":`) != c.lines {
			t.Errorf("%s: want %d lines, and got the error %v and\n%s", name, c.lines, err, got)
		}
	}
}
