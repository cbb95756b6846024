package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/line/property"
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
	isReference := func(item launch.Item) bool { return item.Reference != "" }
	items := slices.DeleteFunc(slices.Concat(written...), isReference)
	if err := limit.Elements.Check(int64(len(items))); err != nil {
		return nil, err
	}
	if err := checkPasswords(written); err != nil {
		return nil, err
	}
	hasForeign := slices.ContainsFunc(items, func(item launch.Item) bool { return isForeign(item.Kind) })
	if framework := RegisteredFramework(); framework != nil && hasForeign {
		written, err = framework.Rewrite(written, isForeign)
		if err != nil {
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

func instantiate(item launch.Item) (Element, error) {
	switch {
	case item.Reference != "":
		return reference(item.Reference), nil
	case item.Element != nil:
		return named{element: item.Element, name: item.Properties[0].Value, kind: item.Kind, defaulted: true}, nil
	case strings.HasPrefix(item.Kind, launch.ForeignPrefix):
		return nil, fmt.Errorf("%.80s needs GStreamer; %s", item.Kind, adviseImport("gst"))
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
