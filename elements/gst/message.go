package gst

// #include "gstreamer.h"
import "C"

import (
	"cmp"
	"errors"
	"runtime/cgo"
	"strings"

	"github.com/weft/weft/internal/line/secret"
	"github.com/weft/weft/pipeline"
)

//export weftMessage
func weftMessage(handle C.uintptr_t, message *C.GstMessage) {
	b := cgo.Handle(handle).Value().(*bin)
	var failure *C.GError
	var detail *C.char
	switch message._type {
	case C.GST_MESSAGE_EOS:
		_ = b.finish(nil)
	case C.GST_MESSAGE_LATENCY:
		b.delayed.raise()
	case C.GST_MESSAGE_ERROR:
		C.gst_message_parse_error(message, &failure, &detail)
		_ = b.finish(b.explain(message, failure, detail))
	case C.GST_MESSAGE_WARNING:
		C.gst_message_parse_warning(message, &failure, &detail)
		// A demuxer that lacks a linked pad only warns, and what follows it would wait for ever.
		neverLinked := failure.domain == C.gst_parse_error_quark()
		err := b.explain(message, failure, detail)
		if neverLinked {
			_ = b.finish(err)
		} else {
			b.host.Log().Warn("GStreamer warns", "cause", err)
		}
	}
}

// explain names the element that sent a message, and adds the detail, which often has the real cause.
func (b *bin) explain(message *C.GstMessage, failure *C.GError, detail *C.char) error {
	text := strings.TrimSuffix(takeError(failure).Error(), ".")
	if _, cause, _ := strings.Cut(takeText(detail), "\n"); cause != "" { // the first line is a place in the source
		text += ": " + strings.Join(strings.Fields(cause), " ")
	}
	sender := b.restoreNames(aliases.FindString(takeText(C.weft_sender(message))))
	return &pipeline.Error{
		Element: cmp.Or(sender, b.host.Name()),
		Err:     errors.New(secret.ShortenURLs(b.restoreNames(text))),
	}
}
