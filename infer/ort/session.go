//go:build cgo && unix

package ort

import (
	"fmt"
	"runtime"
	"weak"

	binding "github.com/yalue/onnxruntime_go"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/inuse"
)

// A session is a model that ONNX Runtime has loaded. It is safe for concurrent use, and is freed after the last
// program that holds it.
type session struct {
	backend *backend
	threads int
	outputs []graph.Port
	loaded  *binding.DynamicAdvancedSession
}

type sessionKey struct {
	backend *backend
	model   weak.Pointer[graph.Model]
	threads int
}

var sessions inuse.Map[sessionKey, session]

func (b *backend) session(m *graph.Model, threads int) (*session, error) {
	return sessions.Get(sessionKey{b, weak.Make(m), threads}, func() (*session, error) {
		options, err := sessionOptions(b.providers, threads)
		if err != nil {
			return nil, err
		}
		defer func() { _ = options.Destroy() }()
		loaded, err := binding.NewDynamicAdvancedSession(m.Path, namesOf(m.Inputs), namesOf(m.Outputs), options)
		if err != nil && !fallsBack(b.providers) {
			return nil, fmt.Errorf("%v cannot load it: %w; %[1]v+cpu would leave some nodes to the CPU", b, err)
		} else if err != nil {
			return nil, fmt.Errorf("%v cannot load it: %w", b, err)
		}
		s := &session{b, threads, m.Outputs, loaded}
		runtime.AddCleanup(s, func(loaded *binding.DynamicAdvancedSession) { _ = loaded.Destroy() }, loaded)
		return s, nil
	})
}

func namesOf(ports []graph.Port) (names []string) {
	for _, port := range ports {
		names = append(names, port.Name)
	}
	return names
}

// Note is the session's line in a plan.
func (s *session) Note() string {
	version := s.backend.library.version
	return fmt.Sprintf("the model runs whole on %v (ONNX Runtime %s, threads=%d)", s.backend, version, s.threads)
}

// run fills the outputs. It replaces each that has no type with what ONNX Runtime makes.
func (s *session) run(inputs, outputs []array.Array) (err error) {
	defer runtime.KeepAlive(s)
	values := make([]binding.Value, len(inputs)+len(outputs))
	defer destroy(values)
	given, made := values[:len(inputs)], values[len(inputs):]
	if err := wrap(given, inputs); err != nil {
		return err
	}
	if err := wrap(made, outputs); err != nil {
		return err
	}
	if err := s.loaded.Run(given, made); err != nil {
		return fmt.Errorf("%v: %w", s.backend, err)
	}
	for i, v := range made {
		if err := unwrap(&outputs[i], v); err != nil {
			return fmt.Errorf("%v: output %q: %w", s.backend, s.outputs[i].Name, err)
		}
	}
	return nil
}
