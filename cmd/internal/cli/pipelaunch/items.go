package pipelaunch

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/line/launch"
)

// items are the elements of a line, as they were written.
type items []launch.Item

// itemsOf refuses the elements that would wait for ever on a Go program.
func itemsOf(line string) (items, error) {
	chains, err := launch.Parse(line)
	all := items(slices.Concat(chains...))
	for _, item := range all {
		switch item.Kind {
		case "appsink":
			return nil, errors.New(`nothing would read an appsink, which is for Go programs; ` +
				`use "jsonsink" or "fakesink"`)
		case "appsrc":
			return nil, errors.New(`nothing would feed an appsrc, which is for Go programs; ` +
				`use "filesrc" or "videotestsrc"`)
		}
	}
	return all, err
}

// printsResults reports whether a sink writes to standard output.
func (all items) printsResults() bool {
	return slices.ContainsFunc(all, func(item launch.Item) bool {
		location := ""
		for _, p := range item.Properties {
			if p.Name == "location" {
				location = p.Value
			}
		}
		return location == "/dev/stdout" || item.Kind == "jsonsink" && (location == "" || location == "-")
	})
}
