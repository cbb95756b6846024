package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/foreign"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/stream"
)

// Parse builds the pipeline that a launch line describes, in the grammar of gst-launch-1.0.
// It does no I/O unless the line is wrong or needs GStreamer's plug-ins, and its errors wrap [ErrInvalid].
func Parse(line string) (*Pipeline, error) {
	p := newPipeline()
	chains, err := p.parseChains(line)
	if err != nil {
		return nil, p.refuse(err)
	}
	if err := p.build(chains); err != nil {
		return nil, p.refuse(err)
	}
	return p, nil
}

func (p *Pipeline) parseChains(line string) ([]Chain, error) {
	written, err := launch.Parse(line)
	if err != nil {
		return nil, err
	}
	p.addSecretsOfLine(written)
	items := slices.DeleteFunc(slices.Concat(written...), func(item launch.Item) bool { return item.Reference != "" })
	if err := cmp.Or(limit.Elements.Check(int64(len(items))), checkPasswords(written)); err != nil {
		return nil, err
	}
	if foreign.Rewrite != nil && slices.ContainsFunc(items, func(item launch.Item) bool { return isForeign(item.Kind) }) {
		if written, err = foreign.Rewrite(written, isForeign); err != nil {
			return nil, err
		}
	}
	chains := make([]Chain, len(written))
	for i, chain := range written {
		for _, item := range chain {
			e, err := instantiate(item)
			if err != nil {
				return nil, err
			}
			chains[i] = append(chains[i], e)
		}
	}
	return chains, nil
}

// isForeign reports whether Weft lacks a kind. One that is only not linked in stays Weft's,
// so that a line means the same in every program.
func isForeign(kind string) bool {
	for _, members := range stream.Families {
		if slices.Contains(strings.Fields(members), kind) {
			return false
		}
	}
	return kind != "" && !slices.ContainsFunc(Kinds(), func(k Kind) bool { return k.Name == kind })
}

func instantiate(item launch.Item) (Element, error) {
	switch {
	case item.Reference != "":
		return reference(item.Reference), nil
	case item.Element != nil:
		return named{element: item.Element, name: item.Properties[0].Value, kind: item.Kind, defaulted: true}, nil
	case strings.HasPrefix(item.Kind, foreign.Prefix):
		return nil, fmt.Errorf(`%.80s needs GStreamer; add: import _ "github.com/weft/weft/elements/gst"`, item.Kind)
	}
	kind, err := KindNamed(item.Kind)
	if err != nil {
		return nil, err
	}
	e := named{element: kind.New(), kind: kind.Name, defaulted: true}
	for _, p := range item.Properties {
		if p.Name == "name" {
			e.name = p.Value
		} else if err := property.Set(e.element, p.Name, p.Value); err != nil {
			return nil, &Error{kind.Name, err}
		}
	}
	return e, nil
}

// Quote returns text as one value in a launch line, whatever it holds.
func Quote(text string) string { return launch.Quote(text) }
