//go:build cgo && unix

package ort

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	binding "github.com/yalue/onnxruntime_go"

	"github.com/weft/weft/internal/engine/device"
)

// A provider is one of ONNX Runtime's execution providers, with the options that a user gave it.
type provider struct {
	name    string // in the library's spelling
	options map[string]string
}

// shortName turns "CUDAExecutionProvider" into "cuda".
func shortName(name string) string {
	return strings.TrimSuffix(strings.ToLower(name), "executionprovider")
}

// parseProviders reads a list in order of preference, such as "tensorrt:trt_fp16_enable=1+cuda+cpu".
func parseProviders(list string, l *library) (providers []provider, err error) {
	var known []string
	for _, name := range l.providers {
		known = append(known, shortName(name))
	}
	texts := strings.Split(cmp.Or(list, device.CPU), "+")
	for at, text := range texts {
		parts := strings.Split(text, ":")
		p := provider{options: map[string]string{}}
		for _, option := range parts[1:] {
			key, value, paired := strings.Cut(option, "=")
			unescaped, err := url.PathUnescape(value)
			if err != nil || !paired || key == "" {
				const advice = `in a value, write "%,:+" as %25, %2C, %3A and %2B`
				return nil, fmt.Errorf("the option %.80q is not KEY=VALUE; %s", option, advice)
			}
			p.options[key] = unescaped
		}
		i := slices.Index(known, shortName(parts[0]))
		if i < 0 {
			return nil, fmt.Errorf("%v has no provider %.80q; it has %s", l, parts[0], strings.Join(known, ", "))
		} else if known[i] == device.CPU && (len(parts) > 1 || at < len(texts)-1) {
			return nil, errors.New("the provider cpu takes no options, and must come last")
		}
		p.name = l.providers[i]
		providers = append(providers, p)
	}
	return providers, nil
}

// sessionOptions returns options that the caller must destroy.
func sessionOptions(providers []provider, threads int) (*binding.SessionOptions, error) {
	o, err := binding.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	err = errors.Join(o.SetIntraOpNumThreads(threads), o.AddSessionConfigEntry("session.intra_op.allow_spinning", "0"))
	if !fallsBack(providers) {
		err = errors.Join(err, o.AddSessionConfigEntry("session.disable_cpu_ep_fallback", "1"))
	}
	for _, p := range providers {
		if failure := p.appendTo(o); failure != nil {
			err = errors.Join(err, fmt.Errorf("the provider %s does not start: %w", shortName(p.name), failure))
		}
	}
	if err != nil {
		return nil, errors.Join(err, o.Destroy())
	}
	return o, nil
}

// fallsBack reports whether the user lets nodes run on the CPU.
func fallsBack(providers []provider) bool {
	return shortName(providers[len(providers)-1].name) == device.CPU
}

func (p provider) appendTo(o *binding.SessionOptions) error {
	switch shortName(p.name) {
	case device.CPU: // always there
		return nil
	case "cuda":
		return appendWith(binding.NewCUDAProviderOptions, p.options, o.AppendExecutionProviderCUDA)
	case "tensorrt":
		return appendWith(binding.NewTensorRTProviderOptions, p.options, o.AppendExecutionProviderTensorRT)
	default:
		return o.AppendExecutionProvider(p.name, p.options)
	}
}

type providerOptions interface {
	Update(map[string]string) error
	Destroy() error
}

// appendWith adds a provider whose options have a type of their own.
func appendWith[T providerOptions](create func() (T, error), options map[string]string, add func(T) error) error {
	typed, err := create()
	if err != nil {
		return err
	}
	err = typed.Update(options)
	if err == nil {
		err = add(typed)
	}
	return errors.Join(err, typed.Destroy())
}
