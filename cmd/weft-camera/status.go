package main

import (
	"slices"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// A status is all that the page may know of a camera.
type status struct {
	ID string `json:"id"`
	store.Options
	// Source has only a URL's host. Address also has what tells the channels of one host apart.
	Source      string `json:"source"`
	Address     string `json:"address"`
	User        string `json:"user"`
	HasPassword bool   `json:"has_password"`
	Fingerprint string `json:"fingerprint"`

	Zones []shapeStatus `json:"zones,omitempty"`
	Lines []shapeStatus `json:"lines,omitempty"`
	Masks []shapeStatus `json:"masks,omitempty"`

	report
	Notice string `json:"notice,omitempty"`
	// Counted is the labels that it looks for, or nil for all.
	Counted []string `json:"counted"`
	// Counts has, by their names, each line's crossings of all time to the "left" and the "right", and how many are
	// "inside" each zone now.
	Counts map[string]map[string]int `json:"counts"`
}

type shapeStatus struct {
	store.Shape
	// Fault says why it counts nothing.
	Fault string `json:"fault,omitempty"`
}

func (a *app) statuses() []status {
	all := []status{}
	for _, c := range a.list() {
		all = append(all, a.statusOf(c.settings(), c.health.report()))
	}
	return all
}

func (a *app) statusOf(c store.Camera, now report) status {
	from := source(c.Source)
	s := status{
		ID: c.ID, Options: c.Options, Source: from.String(), Address: from.shown(), Fingerprint: c.Fingerprint,
		Zones:  a.shapeStatuses(c, store.Zone),
		Lines:  a.shapeStatuses(c, store.Line),
		Masks:  a.shapeStatuses(c, store.Mask),
		report: now, Notice: a.noticeOf(c, now.scene), Counted: a.soughtBy(c), Counts: map[string]map[string]int{},
	}
	if user, password := loginOf(c.Connection); password != "" || c.User != "" { // a URL's name alone may be a key
		s.User, s.HasPassword = user, password != ""
	}
	for _, zone := range s.Zones {
		s.Counts[zone.Name] = map[string]int{"inside": now.scene.inside[zone.ID][store.AllLabels]}
	}
	for _, line := range s.Lines {
		total := a.store.Totals(line.ID)[store.AllLabels]
		s.Counts[line.Name] = map[string]int{"left": int(total.Left), "right": int(total.Right)}
	}
	return s
}

func (a *app) shapeStatuses(c store.Camera, kind store.Kind) (all []shapeStatus) {
	for _, shape := range c.ShapesOf(kind) {
		s := shapeStatus{Shape: shape}
		if fault := a.faultOf(c, shape); fault != nil {
			s.Fault = fault.Error()
		}
		all = append(all, s)
	}
	return all
}

func (a *app) noticeOf(c store.Camera, now scene) string {
	switch {
	case now.lacksClips:
		return "it has no clips, as its video must be encoded for them; " +
			"install GStreamer's x264enc (gstreamer1.0-plugins-ugly), and start the app again"
	case len(c.Classes) > 0 && !slices.Equal(c.Classes, a.soughtBy(c)):
		return "the detector lacks some of the classes that were chosen for it; choose them again"
	}
	return ""
}
