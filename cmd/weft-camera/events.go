package main

import (
	"cmp"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// mostEvents is how many one answer may have.
const mostEvents = 1000

// An event is one as the page reads it. Its zone or line has today's name, and it has a Clip only if that plays.
type event struct {
	store.Event
	DirectionName string `json:"direction_name,omitempty"`
	ClipState     string `json:"clip_state"`
}

// What has become of an event's clip.
const (
	clipReady      = "ready"
	clipRecording  = "recording"
	clipDeleted    = "deleted"
	clipUnsaved    = "unsaved"
	clipImpossible = "impossible"
)

func (a *app) searchEvents(r *http.Request) ([]event, error) {
	limit, _ := strconv.Atoi(r.FormValue("limit")) // or else none
	from, fromErr := parseTime(r.FormValue("from"))
	to, toErr := parseTime(r.FormValue("to"))
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	found, err := a.store.Events(store.Filter{
		Camera: r.FormValue("camera"), Type: r.FormValue("type"),
		Label: r.FormValue("label"), Shape: r.FormValue("shape"),
		From: from, To: to, Before: r.FormValue("before"), After: r.FormValue("after"),
	}, min(limit, mostEvents))
	events := []event{}
	for _, e := range found {
		events = append(events, a.eventOf(e))
	}
	return events, err
}

func (a *app) findEvent(r *http.Request) (event, error) {
	e, err := a.store.Event(r.PathValue("id"))
	return a.eventOf(e), err
}

func (a *app) eventOf(stored store.Event) event {
	e := event{Event: stored}
	recording := ""
	if c, err := a.find(e.Camera); err == nil {
		shape, _ := c.settings().Shape(e.Shape)
		e.Event.Event = named(stored.Event, shape)
		e.DirectionName = shape.DirectionTo(e.Direction)
		recording = c.health.report().scene.clip
	}
	file, exists := a.clipFile(stored)
	isPlayable := file != ""
	switch {
	case e.Unsaved && !isPlayable:
		e.ClipState = clipUnsaved
	case e.Clip == "":
		e.ClipState = clipImpossible
	case e.Clip == recording:
		e.ClipState = clipRecording
	case isPlayable:
		e.ClipState = clipReady
	case exists: // and ends too soon, as after a kill
		e.ClipState = clipUnsaved
	default:
		e.ClipState = clipDeleted
	}
	if !isPlayable {
		e.Clip = ""
	}
	return e
}

// clipFile returns the path of an event's clip, or "" if that does not exist or does not reach the event.
func (a *app) clipFile(e store.Event) (path string, exists bool) {
	path = filepath.Join(a.store.ClipFolder(e.Camera), filepath.Base(e.Clip))
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return "", false
	}
	const slack = 2 * time.Second // some file systems keep times only that finely
	if info.Size() == 0 || info.ModTime().Before(e.Time.Add(-slack)) {
		return "", true
	}
	return path, true
}

// serveEventFile answers with an event's "thumbnail" or "clip".
func (a *app) serveEventFile(w http.ResponseWriter, r *http.Request) {
	e, err := a.store.Event(r.PathValue("id"))
	zone, zoneErr := parseZone(r.FormValue("tz"))
	switch part := r.PathValue("part"); {
	case err != nil || zoneErr != nil:
		writeError(w, cmp.Or(err, zoneErr))
	case part == "thumbnail":
		http.ServeFile(w, r, a.store.ThumbnailFile(e))
	case part == "clip":
		a.serveClip(w, r, e, zone)
	default:
		http.NotFound(w, r)
	}
}

func (a *app) serveClip(w http.ResponseWriter, r *http.Request, e store.Event, zone *time.Location) {
	clip, _ := a.clipFile(e)
	if clip == "" {
		http.NotFound(w, r)
		return
	}
	nameDownload(w, "inline", a.nameOf(e.Camera)+" "+e.Time.In(zone).Format("2006-01-02 15-04-05")+".mp4")
	w.Header().Set("Cache-Control", "no-cache") // it may still grow
	http.ServeFile(w, r, clip)
}

// nameOf returns a camera's name, for a download.
func (a *app) nameOf(id string) string {
	if c, err := a.find(id); err == nil {
		return c.settings().Name
	}
	return "Cameras"
}

// unsafeInFileNames is what some system forbids in one, and what would hide it or turn its text around.
var unsafeInFileNames = regexp.MustCompile(`^\.+|[<>:"/\\|?*%\p{Cf}]+`)

func nameDownload(w http.ResponseWriter, disposition, name string) {
	parameters := map[string]string{"filename": unsafeInFileNames.ReplaceAllString(name, "_")}
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, parameters))
}

// filters is what events can be filtered by, beside cameras, types and times.
type filters struct {
	Labels []string      `json:"labels"`
	Shapes []filterShape `json:"shapes"`
}

type filterShape struct {
	ID      string     `json:"id"`
	Camera  string     `json:"camera"`
	Name    string     `json:"name"`
	Kind    store.Kind `json:"kind"`
	Deleted bool       `json:"deleted"`
}

func (a *app) filters(*http.Request) (f filters, err error) {
	f.Shapes = []filterShape{}
	for _, c := range a.savedCameras() {
		for _, s := range c.Shapes {
			if s.Kind != store.Mask {
				f.Shapes = append(f.Shapes, filterShape{s.ID, c.ID, s.Name, s.Kind, s.IsDeleted()})
			}
		}
	}
	f.Labels, err = a.store.EventLabels()
	return f, err
}
