package gst

// #include "gstreamer.h"
import "C"

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/line/property"
)

// GStreamer's durations are plain integers. Only a property's description tells its unit.
var (
	inNanoseconds  = regexp.MustCompile(`(?i)\b(ns|nano-?seconds)\b`)
	inMicroseconds = regexp.MustCompile(`(?i)\b(usec|microseconds)\b`)
	integerTypes   = []C.GType{C.G_TYPE_INT, C.G_TYPE_UINT, C.G_TYPE_INT64, C.G_TYPE_UINT64}
)

// inOwnUnit lets a duration of GStreamer's be written as Weft's are: it turns max-size-time=60s into nanoseconds,
// and refuses max-size-time=60. The value of any other property is returned as it is.
func inOwnUnit(p *C.GParamSpec, value string) (string, error) {
	unit, shortest := unitOf(p)
	if unit == 0 {
		return value, nil
	}
	_, durationErr := time.ParseDuration(value)
	_, numberErr := strconv.ParseUint(value, 10, 31)
	if durationErr != nil && numberErr != nil { // such as -1, which is "none", or a number too large to be a slip
		return value, nil
	}
	length, err := property.ParseDuration(value, unit, shortest)
	return strconv.FormatInt(int64(length/unit), 10), err
}

// unitOf returns 0 for a property that counts neither nanoseconds nor microseconds. It also returns the shortest
// duration that a bare number can be meant to give.
func unitOf(p *C.GParamSpec) (unit, shortest time.Duration) {
	doc := C.GoString(C.g_param_spec_get_blurb(p))
	switch {
	case !slices.Contains(integerTypes, p.value_type):
		return 0, 0
	case inNanoseconds.MatchString(doc):
		return time.Nanosecond, 100 * time.Microsecond
	case !inMicroseconds.MatchString(doc):
		return 0, 0
	case strings.HasSuffix(C.GoString(p.name), "timeout"):
		return time.Microsecond, 100 * time.Millisecond
	default: // small numbers have their uses: vp8enc deadline=1 means "in real time"
		return time.Microsecond, 0
	}
}
