package pipelaunch

import (
	"context"
	"log/slog"
	"slices"

	"github.com/weft/weft/cmd/internal/console"
)

// plainLog is a log handler that writes "element: warning: message key=value".
type plainLog struct {
	to      *console.Console
	verbose bool
	attrs   []slog.Attr
}

func (l plainLog) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError || !l.to.Quiet && (l.verbose || level >= slog.LevelInfo)
}

func (l plainLog) Handle(_ context.Context, record slog.Record) error {
	var element, details string
	add := func(a slog.Attr) bool {
		a.Value = a.Value.Resolve()
		if a.Key == "element" {
			element = a.Value.String() + ": "
		} else {
			details += " " + a.String()
		}
		return true
	}
	for _, a := range l.attrs {
		add(a)
	}
	record.Attrs(add)
	if record.Level == slog.LevelWarn {
		element += "warning: "
	}
	l.to.Errorf("%s%s%s", element, record.Message, details)
	return nil
}

func (l plainLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	l.attrs = slices.Concat(l.attrs, attrs)
	return l
}

// WithGroup ignores groups, which would only lengthen the line.
func (l plainLog) WithGroup(string) slog.Handler { return l }
