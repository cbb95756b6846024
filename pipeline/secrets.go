package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/line/secret"
)

// A pipeline learns the secrets in its elements' properties as it is built. Every error, log record and plan that
// leaves it has them hidden, so no element needs to know which parts of another library's message are safe to show.

// addSecretsOfLine comes before any element is made, since an error in making one may quote its properties.
func (p *Pipeline) addSecretsOfLine(chains []launch.Chain) {
	for _, item := range slices.Concat(chains...) {
		for _, written := range item.Properties {
			p.secrets.Add(written.Name, written.Value)
			if written.Name == "name" {
				p.secrets.AddName(written.Value)
			}
		}
	}
}

// addSecretsOf is for an element that was written in Go.
func (p *Pipeline) addSecretsOf(e Element) {
	for _, field := range property.List(e) {
		for _, text := range field.Texts() {
			p.secrets.Add(field.Name, text)
		}
	}
}

// refuse returns the error for a pipeline that cannot be built.
func (p *Pipeline) refuse(err error) error { return hide(invalid{err}, &p.secrets) }

// hide returns an error whose message has no secrets, and which has the same errors in its chain.
func hide(err error, secrets *secret.Set) error {
	if err == nil {
		return nil
	}
	message := secrets.Hide(err.Error())
	if message == err.Error() {
		return err
	}
	// An *Error stays one, since callers take it out of the chain and print it.
	if failure, ok := err.(*Error); ok { //nolint:errorlint // one that is deeper is part of a longer message
		return &Error{failure.Element, hide(failure.Err, secrets)}
	}
	if wrapper, ok := err.(invalid); ok { //nolint:errorlint // likewise
		return invalid{hide(wrapper.error, secrets)}
	}
	return hiddenError{message, err}
}

type hiddenError struct {
	message string
	cause   error
}

func (e hiddenError) Error() string { return e.message }

func (e hiddenError) Unwrap() error { return e.cause }

// A hidingHandler hides secrets in the records that it passes on.
type hidingHandler struct {
	slog.Handler
	secrets *secret.Set
}

func (h hidingHandler) Handle(ctx context.Context, record slog.Record) error {
	hidden := slog.NewRecord(record.Time, record.Level, h.secrets.Hide(record.Message), record.PC)
	for attr := range record.Attrs {
		hidden.AddAttrs(h.hide(attr))
	}
	return h.Handler.Handle(ctx, hidden)
}

func (h hidingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return hidingHandler{h.Handler.WithAttrs(h.hideAll(attrs)), h.secrets}
}

func (h hidingHandler) WithGroup(name string) slog.Handler {
	return hidingHandler{h.Handler.WithGroup(name), h.secrets}
}

func (h hidingHandler) hideAll(attrs []slog.Attr) []slog.Attr {
	hidden := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		hidden[i] = h.hide(attr)
	}
	return hidden
}

// hide keeps the type of a value that has no secret.
func (h hidingHandler) hide(attr slog.Attr) slog.Attr {
	value := attr.Value.Resolve()
	switch {
	case attr.Key == "element": // a name is public, even if a stream key is the same word
	case value.Kind() == slog.KindGroup:
		attr.Value = slog.GroupValue(h.hideAll(value.Group())...)
	case value.Kind() == slog.KindString, value.Kind() == slog.KindAny:
		text := fmt.Sprint(value.Any())
		if hidden := h.secrets.Hide(text); hidden != text {
			attr.Value = slog.StringValue(hidden)
		}
	}
	return attr
}
