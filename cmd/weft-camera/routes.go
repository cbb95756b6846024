package main

import (
	"encoding/json"
	"net/http"
	"slices"
)

// routes are those of docs/camera-api.md.
func (a *app) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", servePage)
	mux.Handle("GET /live/", &a.view)
	a.routeCameras(mux)
	a.routeShapes(mux)
	a.routeSettings(mux)

	mux.Handle("GET /api/events", answer(a.searchEvents))
	mux.Handle("GET /api/events/{id}", answer(a.findEvent))
	mux.HandleFunc("GET /api/events/{id}/{part}", a.serveEventFile)
	mux.Handle("GET /api/filters", answer(a.filters))

	mux.Handle("GET /api/counts", answer(a.crossingsSince))
	mux.Handle("GET /api/history", answer(a.history))
	mux.HandleFunc("GET /api/history.csv", a.serveCSV)
	return mux
}

func (a *app) routeCameras(mux *http.ServeMux) {
	type typedCamera struct {
		Name string `json:"name"`
		connectionChange
	}
	mux.Handle("GET /api/cameras", answer(func(*http.Request) ([]status, error) {
		return a.statuses(), nil
	}))
	mux.Handle("POST /api/cameras", actOn(func(_ *http.Request, typed typedCamera) error {
		return a.addTyped(typed.Name, typed.connectionChange)
	}))
	mux.Handle("PATCH /api/cameras/{id}", actOn(func(r *http.Request, patch json.RawMessage) error {
		return a.patchCamera(r.PathValue("id"), patch)
	}))
	mux.Handle("DELETE /api/cameras/{id}", act(func(r *http.Request) error {
		return a.remove(r.PathValue("id"))
	}))
	mux.Handle("POST /api/cameras/{id}/retry", act(func(r *http.Request) error {
		return a.retry(r.PathValue("id"))
	}))
	mux.Handle("POST /api/tests/camera", answerTo(a.tryCamera))
	mux.Handle("POST /api/discovery", answerTo(discover))
}

func (a *app) routeShapes(mux *http.ServeMux) {
	mux.Handle("PUT /api/cameras/{id}/shapes", actOn(func(r *http.Request, lists shapeLists) error {
		return a.replaceShapes(r.PathValue("id"), lists)
	}))
	mux.Handle("POST /api/cameras/{id}/shapes", actOn(func(r *http.Request, drawn newShape) error {
		return a.addShape(r.PathValue("id"), drawn)
	}))
	mux.Handle("PATCH /api/cameras/{id}/shapes/{shape}", actOn(func(r *http.Request, patch json.RawMessage) error {
		return a.patchShape(r.PathValue("id"), r.PathValue("shape"), patch)
	}))
	mux.Handle("DELETE /api/cameras/{id}/shapes/{shape}", act(func(r *http.Request) error {
		return a.deleteShape(r.PathValue("id"), r.PathValue("shape"))
	}))
	mux.Handle("POST /api/cameras/{id}/shapes/{shape}/restore", act(func(r *http.Request) error {
		return a.restoreShape(r.PathValue("id"), r.PathValue("shape"))
	}))
}

// An appStatus has what every screen should say, in whole sentences.
type appStatus struct {
	Problems []string `json:"problems"`
}

func (a *app) routeSettings(mux *http.ServeMux) {
	mux.Handle("GET /api/status", answer(func(*http.Request) (appStatus, error) {
		return appStatus{append([]string{}, slices.Concat(a.saver.problems(), a.alertProblems())...)}, nil
	}))
	mux.Handle("GET /api/settings", answer(func(*http.Request) (shownSettings, error) {
		return a.shownSettings(), nil
	}))
	mux.Handle("PATCH /api/settings", actOn(func(r *http.Request, patch json.RawMessage) error {
		return a.patchSettings(r.Context(), patch)
	}))
	mux.Handle("POST /api/tests/webhook", actOn(func(r *http.Request, patch json.RawMessage) error {
		return a.testWebhook(r.Context(), patch)
	}))
	mux.Handle("POST /api/tests/mqtt", actOn(func(r *http.Request, patch json.RawMessage) error {
		return a.testMQTT(r.Context(), patch)
	}))
}
