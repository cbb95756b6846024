package main

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/weft/weft/pipeline"
)

// A trouble is why something does not work, in words for the page. Weft's messages hold no passwords.
type trouble struct {
	Trouble string `json:"trouble"`
	// Certificate is the SHA-256 of one that was not trusted.
	Certificate string `json:"certificate,omitempty"`
}

// troubleOf takes the error of a pipeline, and the name of its source.
func troubleOf(err error, source string) trouble {
	t := trouble{Trouble: causeIn(withoutElement(err).Error(), source)}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		t.Certificate = fmt.Sprintf("%x", sha256.Sum256(untrusted.UnverifiedCertificates[0].Raw))
		t.Trouble = "its certificate is not trusted. Most cameras sign their own, which you can choose to trust"
	}
	return t
}

// withoutElement returns what went wrong in a pipeline, and not in which of its elements.
func withoutElement(err error) error {
	if failure, ok := errors.AsType[*pipeline.Error](err); ok {
		return failure.Err
	}
	return err
}

var (
	// elementNames say where in a pipeline something failed, as in "v4l2src0: ".
	elementNames = regexp.MustCompile(
		`\b[a-z0-9_]*(src|sink|bin|enc|demux|depay|parse|filter)\d+: |a source has failed: `)
	// launchAdvice is how Weft's messages end where they say what to write in a launch line: with a property and its
	// value, a link, or a name such as user-id.
	launchAdvice = regexp.MustCompile(`; [^;]*(\w=| ! |\w-(id|pw|file)\b|counted as).*`)
)

// causeIn takes one of Weft's messages, and the name of the pipeline's source, which users have never seen.
func causeIn(message, source string) string {
	message = withoutAdvice(strings.TrimPrefix(message, source+": "))
	return strings.ReplaceAll(message, " "+source, " the camera") // and not in a file's path
}

// withoutAdvice leaves out of one of Weft's messages what only the author of a launch line could use.
func withoutAdvice(message string) string {
	message, _, _ = strings.Cut(message, "\n") // a panic's has its stack
	message = elementNames.ReplaceAllString(message, "")
	return launchAdvice.ReplaceAllString(message, "")
}

// A logListener is a [slog.Handler] that hears a pipeline's records, each with its cause if it has one.
// Of those at level Debug it hears only a camera's fault that has come back.
type logListener func(level slog.Level, message string)

func (listen logListener) Handle(_ context.Context, r slog.Record) error {
	message, isWanted := r.Message, r.Level > slog.LevelDebug
	for attr := range r.Attrs {
		switch attr.Key {
		case "again":
			isWanted = true
		case "cause":
			cause, _, _ := strings.Cut(message, "; ")
			message = cause + ": " + attr.Value.String()
		}
	}
	if isWanted {
		listen(r.Level, message)
	}
	return nil
}

func (logListener) Enabled(context.Context, slog.Level) bool  { return true }
func (listen logListener) WithAttrs([]slog.Attr) slog.Handler { return listen }
func (listen logListener) WithGroup(string) slog.Handler      { return listen }
