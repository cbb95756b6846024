package main

import (
	"net/http"
	"strings"
	"time"
	_ "time/tzdata" // for a machine that has none

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// This file reads the times in a request's query.

// mostYears is the longest time that one history may cover.
const mostYears = 10

// parseTime returns the zero time for "".
func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+")) // a query turns a bare + into a space
	if err != nil {
		return t, refuse("%.40q is not a time such as 2030-01-02T08:00:00Z", text)
	}
	return t, nil
}

// parseZone returns this machine's for "".
func parseZone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, refuse("%.40q is not a time zone such as Europe/Berlin", name)
	}
	return zone, nil
}

func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil || date.Year() < 2000 || date.Year() > 2999 {
		return date, refuse("from and to must be dates such as 2030-01-02, from the year 2000 on")
	}
	return date, nil
}

// edgesAskedFor returns those of the periods of a history.
func edgesAskedFor(r *http.Request) ([]time.Time, error) {
	zone, err := parseZone(r.FormValue("tz"))
	if err != nil {
		return nil, err
	}
	from, err := parseDate(r.FormValue("from"))
	if err != nil {
		return nil, err
	}
	to, err := parseDate(r.FormValue("to"))
	if err != nil {
		return nil, err
	}
	by := store.Span(r.FormValue("by"))
	switch {
	case by != store.Hour && by != store.Day && by != store.Week:
		return nil, refuse("by must be hour, day or week")
	case to.Before(from):
		return nil, refuse("the last day is before the first")
	case to.After(from.AddDate(mostYears, 0, 0)):
		return nil, refuse("a history may cover %d years at a time", mostYears)
	}
	return store.Edges(by, from, to, zone), nil
}
