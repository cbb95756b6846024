package main

import (
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strconv"
	"strings"
)

//go:embed page
var page embed.FS

const largestRequest = 256 << 10

func (a *app) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, page, path.Join("page", r.URL.Path))
	})
	mux.Handle("GET /live/", &a.view)
	mux.HandleFunc("GET /api/cameras", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, a.statuses())
	})
	mux.HandleFunc("POST /api/cameras", change(a.addTyped))
	mux.HandleFunc("PUT /api/cameras/{id}/shapes", change(a.setShapes))
	mux.HandleFunc("DELETE /api/cameras/{id}", func(w http.ResponseWriter, r *http.Request) {
		writeOutcome(w, a.remove(r.PathValue("id")))
	})
	mux.HandleFunc("GET /api/events", func(w http.ResponseWriter, r *http.Request) {
		limit, _ := strconv.Atoi(r.FormValue("limit")) // or else none
		writeJSON(w, a.journal.newest(limit))
	})
	mux.HandleFunc("GET /api/events/{id}/{part}", func(w http.ResponseWriter, r *http.Request) {
		if file := a.journal.fileOf(r.PathValue("id"), r.PathValue("part")); file != "" {
			http.ServeFile(w, r, file)
		} else {
			http.NotFound(w, r)
		}
	})
	return mux
}

// A status is all that the page may know of a camera.
type status struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Source string `json:"source"`
	shapes
	report
}

func (a *app) statuses() []status {
	all := []status{}
	for _, c := range a.list() {
		s := c.settings()
		all = append(all, status{s.ID, s.Name, s.Source.String(), s.shapes, c.report()})
	}
	return all
}

// addTyped adds what was typed into the page, which must be a camera.
func (a *app) addTyped(_ string, typed struct{ Name, Source string }) error {
	s := source(strings.TrimSpace(typed.Source))
	if _, err := s.camera(); err != nil {
		return badRequest{err}
	}
	return a.add(strings.TrimSpace(typed.Name), s)
}

// change makes a handler of a function that takes the id in a request's path, and its body.
func change[T any](apply func(id string, body T) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestRequest)).Decode(&body); err != nil {
			writeOutcome(w, badRequest{err})
			return
		}
		writeOutcome(w, apply(r.PathValue("id"), body))
	}
}

// writeOutcome answers a request for a change with the status that suits its error.
func writeOutcome(w http.ResponseWriter, err error) {
	_, isBadRequest := errors.AsType[badRequest](err)
	switch {
	case err == nil:
		w.WriteHeader(http.StatusNoContent)
	case isBadRequest:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, errNoCamera):
		http.Error(w, err.Error(), http.StatusNotFound)
	default:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(value) // the browser has gone
}
