package output

import (
	"context"
	"embed"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"sync"

	"github.com/coder/websocket"
)

//go:embed web
var webFiles embed.FS

// A View serves the live pictures of each [WebSink] that names it. The zero value is ready. Mount it on a path that
// ends in a slash, such as /live/, within a [Site]. Any page of that site can then show a source:
//
//	<script type="module" src="/live/live.js"></script>
//	<weft-live source="door"></weft-live>
//
// With the attribute no-shapes, the element leaves out zones and lines. It sets data-online to "false" while it has no
// live picture, and data-connected to "false" too if that is because nothing arrives from the server.
type View struct {
	mu    sync.Mutex
	feeds map[string]*feed // by the name that pages ask for
}

// ServeHTTP implements [http.Handler].
func (v *View) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, name := path.Split(r.URL.Path)
	switch name {
	case "sources":
		v.mu.Lock()
		names := slices.AppendSeq([]string{}, maps.Keys(v.feeds))
		v.mu.Unlock()
		slices.Sort(names)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(names) // it fails only if the browser has gone
	case "socket":
		v.stream(w, r)
	default:
		http.ServeFileFS(w, r, webFiles, path.Join("web", name))
	}
}

// stream uses a WebSocket, since a browser opens only six plain connections to a host.
func (v *View) stream(w http.ResponseWriter, r *http.Request) {
	v.mu.Lock()
	f := v.feeds[r.FormValue("source")]
	v.mu.Unlock()
	if f == nil {
		http.Error(w, "No source of that name is running.", http.StatusNotFound)
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has sent the error
	}
	defer func() { _ = socket.CloseNow() }()
	ctx, cancel := context.WithCancel(socket.CloseRead(f.open))
	defer cancel()
	watcher := f.join(r.FormValue("as") == "jpeg")
	defer f.leave(watcher)
	wantsHeartbeat := r.FormValue("heartbeat") == "true"
	_ = watcher.send(ctx, socket, wantsHeartbeat) // whatever went wrong, the page connects again
}

// add shows a new feed under a name. It takes over from an earlier one, whose stream may not have ended quite yet.
func (v *View) add(name string) *feed {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.feeds == nil {
		v.feeds = map[string]*feed{}
	}
	v.feeds[name] = newFeed()
	return v.feeds[name]
}

// remove hangs up on a feed's viewers.
func (v *View) remove(name string, f *feed) {
	v.mu.Lock()
	defer v.mu.Unlock()
	f.close()
	if v.feeds[name] == f {
		delete(v.feeds, name)
	}
}
