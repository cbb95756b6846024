package output_test

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
)

// A countedResult is a line of a recording, from a source with the line "door".
type countedResult struct {
	Source  string                               `json:"source"`
	PTS     float64                              `json:"pts"`
	Time    time.Time                            `json:"time,omitzero"`
	Width   int                                  `json:"width"`
	Height  int                                  `json:"height"`
	Events  []buffers.Event                      `json:"events,omitempty"`
	Counts  map[string]map[string]int            `json:"counts"`
	ByClass map[string]map[string]map[string]int `json:"counts_by_class,omitempty"`
}

// doorTotals are not zero, as after a restart with "zones state=FILE".
var doorTotals = map[string]map[string]int{"door": {"in": 500}}

var comesIn = buffers.Event{Type: "cross", Line: "door", Direction: "in", Label: "person"}

// doorResult returns a result of the source "hall".
func doorResult(at time.Time, events ...buffers.Event) countedResult {
	return countedResult{Source: "hall", Time: at, Width: 8, Height: 8, Counts: doorTotals, Events: events}
}

// doorResults returns one result every five seconds, each with a crossing, from one time until before another.
func doorResults(from, until string) (results []countedResult) {
	for at := instant(from); at.Before(instant(until)); at = at.Add(5 * time.Second) {
		results = append(results, doorResult(at, comesIn))
	}
	return results
}

func instant(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func putRecording(name string, results ...countedResult) {
	var text strings.Builder
	for _, r := range results {
		must(0, json.NewEncoder(&text).Encode(r))
	}
	put(name, text.String())
}

// countRecording replays results into counts.csv, and returns the log.
func countRecording(properties string, results ...countedResult) string {
	putRecording("in.jsonl", results...)
	return must(launch("jsonsrc location=in.jsonl ! countsink " + properties))
}

// countRows returns some columns of counts.csv, as a line for each row.
func countRows(columns string) (rows []string) {
	text := strings.TrimPrefix(textOf("counts.csv"), "\ufeff")
	table := must(csv.NewReader(strings.NewReader(text)).ReadAll())
	for _, cells := range table[1:] {
		var chosen []string
		for column := range strings.FieldsSeq(columns) {
			chosen = append(chosen, cells[slices.Index(table[0], column)])
		}
		rows = append(rows, strings.Join(chosen, ","))
	}
	return rows
}
