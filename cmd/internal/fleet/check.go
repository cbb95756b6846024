package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/pipeline"
)

// lineLimit keeps a line within Temporal's payloads, even if JSON escapes every byte.
var lineLimit = limit.Limit{Name: "fleet line", Max: 32 << 10, Unit: "bytes"}

// unknown stands for a value that only a worker can tell. No line holds it.
const unknown = "\x00"

// parseUnresolved parses a line where its variables cannot be read. Each of them gets the value [unknown].
func parseUnresolved(line string, values placeholders) ([]launch.Chain, error) {
	if err := lineLimit.Check(int64(len(line))); err != nil {
		return nil, err
	}
	if strings.Contains(line, unknown) || !utf8.ValidString(line) {
		return nil, errors.New("the line is not UTF-8 text")
	}
	filled, err := fill(line, values, func(string) (string, bool) { return unknown, true })
	if err != nil {
		return nil, err
	}
	return launch.Parse(filled)
}

// check finds all that is wrong with a line, short of what needs a worker's files, models or variables.
func check(line string, values placeholders) (live bool, _ error) {
	chains, err := parseUnresolved(line, values)
	if err != nil {
		return false, err
	}
	if err := refuseSecrets(line, chains); err != nil { // first, since other errors quote values
		return false, err
	}
	standIns := 0
	standIn := func() string { // each is new, or two sinks would seem to share a file
		standIns++
		return strconv.Itoa(standIns)
	}
	for _, chain := range chains {
		for i, item := range chain {
			if item.Kind == "appsrc" || item.Kind == "appsink" {
				return false, fmt.Errorf("%s is for Go programs, and would wait for ever on a worker", item.Kind)
			}
			chain[i].Properties = knownProperties(item, standIn)
		}
	}
	p, err := pipeline.Parse(formatLine(chains))
	if err != nil {
		return false, err
	}
	aborted, abort := context.WithCancel(context.Background())
	abort()
	if err := p.Run(aborted); errors.Is(err, pipeline.ErrInvalid) { // this plans, but starts no element
		return false, err
	}
	return p.Stats().Live, nil
}

// knownProperties leaves out those with unknown values, or where the element needs them, gives them stand-ins.
func knownProperties(item launch.Item, standIn func() string) (known []launch.Property) {
	kind, err := pipeline.KindNamed(item.Kind)
	for _, p := range item.Properties {
		isOptional := func(declared property.Property) bool {
			return declared.Name == strings.ReplaceAll(p.Name, "_", "-") && !declared.Required
		}
		switch {
		case !strings.Contains(p.Value, unknown):
		case p.Name == "caps":
			p.Value = "ANY"
		case err != nil || slices.ContainsFunc(property.List(kind.New()), isOptional):
			continue
		default:
			p.Value = strings.ReplaceAll(p.Value, unknown, standIn())
		}
		known = append(known, p)
	}
	return known
}

// formatLine is the inverse of [launch.Parse].
func formatLine(chains []launch.Chain) string {
	var words []string
	for _, chain := range chains {
		for i, item := range chain {
			if i > 0 {
				words = append(words, "!")
			}
			words = append(words, item.Kind+item.Reference)
			for _, p := range item.Properties {
				words = append(words, p.Name+"="+launch.Quote(p.Value))
			}
		}
	}
	return strings.Join(words, " ")
}
