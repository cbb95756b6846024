//go:build cgo && unix

package ort

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
)

func init() { device.Register("ort", device.Kind{Open: open, Find: find}) }

// A backend is the library with some of its providers. It is a [device.Runtime].
type backend struct {
	name      string
	library   *library
	providers []provider
}

// opened holds a backend for each list of providers that has started.
var opened sync.Map

func open(list string) (device.Device, error) {
	if b, found := opened.Load(list); found {
		return b.(*backend), nil
	}
	l, err := loadLibrary()
	if err != nil {
		return nil, err
	}
	providers, err := parseProviders(list, l)
	if err != nil {
		return nil, err
	}
	trial, err := sessionOptions(providers, 1) // a provider that is built in may still lack its own libraries
	if err != nil {
		return nil, err
	}
	b, _ := opened.LoadOrStore(list, &backend{strings.TrimSuffix("ort:"+list, ":"), l, providers})
	return b.(*backend), trial.Destroy()
}

func find() (lines []string, err error) {
	l, err := loadLibrary()
	if err != nil {
		return nil, err
	}
	for _, name := range l.providers {
		lines = append(lines, fmt.Sprintf("ort:%s\t%v", shortName(name), l))
	}
	return lines, nil
}

func (b *backend) String() string { return b.name }

var errWholeModels = errors.New("it runs only whole ONNX models")

func (*backend) Refuses(*graph.Node) error { return errWholeModels }

func (*backend) Compile(graph.Graph, device.Options) (device.Program, error) {
	return nil, errWholeModels
}

func (b *backend) Reads(m *graph.Model) error {
	switch {
	case !strings.HasPrefix(m.Format, "ONNX"):
		const advice = `use device=cpu, or add ",cpu" to the list`
		return fmt.Errorf("%v runs only ONNX models, and this one is %s; %s", b, m.Format, advice)
	case m.Path == "" || len(m.Inputs) == 0:
		return fmt.Errorf("%v runs only models that lie in a file and have an input", b)
	}
	return nil
}
