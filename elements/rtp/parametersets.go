package rtp

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/elements/internal/nal"
	"github.com/weft/weft/pipeline"
)

// An accessUnit is one coded picture in byte-stream format, and what a look through its units found.
type accessUnit struct {
	data  []byte
	slice []byte // the first; nil if there is no picture
	key   bool
	has   [rolePPS + 1]bool // which kinds of parameter set
	// GStreamer repeats the parameter sets before each slice of a key frame, where parsers take them for its end.
	setsBetweenSlices bool
}

// parameterSets keeps the latest of each kind and identifier.
type parameterSets struct {
	*syntax
	sets     [rolePPS + 1]map[int][]byte
	sequence *sequence // the latest SPS that could be parsed
	unsent   bool      // some have changed since the last frame that was passed on
}

// Parameter sets past these bounds are not valid, and are not kept.
const (
	setIDs     = 256
	largestSet = 8 << 10
)

func (s *parameterSets) known() bool {
	return !slices.ContainsFunc(s.sets[s.firstSet:], func(kind map[int][]byte) bool { return len(kind) == 0 })
}

// read looks through an access unit, and keeps the parameter sets in it.
func (s *parameterSets) read(data []byte) (au accessUnit, err error) {
	au.data = data
	setsAfterSlice := false
	for unit := range nal.Split(data) {
		switch r := s.roleOf(unit); {
		case r <= rolePPS:
			au.has[r] = true
			if r == roleSPS && au.slice != nil {
				setsAfterSlice = true
			}
			if err := s.keep(r, unit); err != nil {
				return au, err
			}
		case r == roleSlice && au.slice != nil:
			au.setsBetweenSlices = setsAfterSlice
		case r == roleSlice || r == rolePrefix:
			au.key = au.key || s.isEntryPoint(unit)
			if r == roleSlice {
				au.slice = unit
			}
		}
	}
	return au, nil
}

func (s *parameterSets) keep(kind role, unit []byte) error {
	if len(unit) > largestSet {
		return nil
	}
	id := s.setID(unit)
	if id >= setIDs || bytes.Equal(unit, s.sets[kind][id]) {
		return nil
	}
	if kind == roleSPS {
		// Decoders forgive faults that the parser does not, so a faulty set is better than none.
		parsed, err := s.parseSequence(unit)
		if err != nil || parsed == nil && s.sequence != nil {
			return err
		}
		s.sequence = parsed
	}
	if s.sets[kind] == nil {
		s.sets[kind] = map[int][]byte{}
	}
	s.sets[kind][id], s.unsent = slices.Clone(unit), true
	return nil
}

// inBand returns an access unit's bytes, with the parameter sets in front if they are wanted or have changed.
// Where it already has them, it is not copied.
func (s *parameterSets) inBand(au accessUnit, wanted bool) []byte {
	if !s.known() {
		return au.data
	}
	wanted = wanted || s.unsent
	s.unsent = false
	if !au.setsBetweenSlices && (!wanted || !slices.Contains(au.has[s.firstSet:], false)) {
		return au.data
	}
	var data, rest []byte
	for unit := range nal.Split(au.data) {
		switch s.roleOf(unit) {
		case roleVPS, roleSPS, rolePPS:
		case roleDelimiter: // it must come first
			data = appendUnit(nil, unit)
		default:
			rest = appendUnit(rest, unit)
		}
	}
	for _, sets := range s.sets {
		for _, id := range slices.Sorted(maps.Keys(sets)) {
			data = appendUnit(data, sets[id])
		}
	}
	return append(data, rest...)
}

// setsWarningDelay is long enough for most senders to reach their next key frame.
const setsWarningDelay = 5 * time.Second

// missingSets warns, once, of frames that come without parameter sets.
type missingSets struct {
	host   *pipeline.Host
	syntax *syntax
	said   bool
	due    time.Time // zero unless a warning is pending
}

// note records whether the parameter sets were known when a frame came.
func (m *missingSets) note(known bool) {
	if known {
		m.due = time.Time{}
	} else if m.due.IsZero() && !m.said {
		m.due = time.Now().Add(setsWarningDelay)
	}
}

func (m *missingSets) warnIfDue() {
	if !m.due.After(time.Now()) {
		m.warn()
	}
}

func (m *missingSets) warn() {
	if m.due.IsZero() {
		return
	}
	m.said, m.due = true, time.Time{}
	const problem = "stream has not sent its parameter sets, and no frame can be decoded without them"
	m.host.Log().Warn(fmt.Sprintf("the %s %s; %s", m.syntax.name, problem, m.syntax.setsAdvice))
}
