package buffers

import (
	"maps"
	"slices"
	"strings"
)

// Caps is a set of formats, best first, written as in GStreamer:
//
//	video/x-raw,format={I420,NV12},width=[1,1920]; video/x-h264
//
// A field that is not named may have any value. The zero Caps is every format.
type Caps struct {
	alternatives []structure
	limited      bool // false for the zero value, so that it differs from the empty set
}

// A structure is the formats of one media type. It is never changed once built.
type structure struct {
	media  string
	fields map[string]choice
}

// IsAny reports whether c is every format.
func (c Caps) IsAny() bool { return !c.limited }

// IsEmpty reports whether c holds no format.
func (c Caps) IsEmpty() bool { return c.limited && len(c.alternatives) == 0 }

// Intersect returns the formats that are in both, in c's order of preference.
func (c Caps) Intersect(d Caps) Caps {
	if c.IsAny() {
		return d
	}
	if d.IsAny() {
		return c
	}
	var both []structure
	for _, s := range c.alternatives {
		for _, t := range d.alternatives {
			if common, ok := s.intersect(t); ok {
				both = append(both, common)
			}
		}
	}
	return capsOf(both)
}

// Union returns the formats that are in either, c's first.
func (c Caps) Union(d Caps) Caps {
	if c.IsAny() || d.IsAny() {
		return Caps{}
	}
	return capsOf(slices.Concat(c.alternatives, d.alternatives))
}

// Without returns c with the named fields free to have any value.
func (c Caps) Without(fields ...string) Caps {
	if c.IsAny() || len(fields) == 0 {
		return c
	}
	freed := make([]structure, len(c.alternatives))
	for i, s := range c.alternatives {
		freed[i] = structure{s.media, maps.Clone(s.fields)}
		for _, name := range fields {
			delete(freed[i].fields, name)
		}
	}
	return capsOf(freed)
}

// Accepts reports whether c holds f. A field that f leaves unknown rules nothing out.
func (c Caps) Accepts(f Format) bool { return c.IsAny() || !c.Intersect(f.Caps()).IsEmpty() }

// Fixate returns the format in c that is nearest to the preferred one, whose fields it keeps where c leaves them free.
// It returns the zero Format if c is empty.
func (c Caps) Fixate(preferred Format) Format {
	if c.IsAny() {
		return preferred
	}
	if c.IsEmpty() {
		return Format{}
	}
	// Take the first alternative that holds the preferred format, or else the first of its media type, or else the
	// very first, for which the preferred fields mean nothing.
	wanted := preferred.structure()
	best := c.alternatives[0]
	hasWantedMedia := func(s structure) bool { return s.media == wanted.media }
	if fitting := c.Intersect(preferred.Caps()); !fitting.IsEmpty() {
		best = fitting.alternatives[0]
	} else if i := slices.IndexFunc(c.alternatives, hasWantedMedia); i >= 0 {
		best = c.alternatives[i]
	} else {
		wanted = structure{best.media, map[string]choice{}}
	}
	for name, allowed := range best.fields {
		wanted.fields[name] = only(allowed.nearest(wanted.fields[name]).text)
	}
	return wanted.format()
}

func (c Caps) String() string {
	switch {
	case c.IsAny():
		return "ANY"
	case c.IsEmpty():
		return "EMPTY"
	}
	texts := make([]string, len(c.alternatives))
	for i, s := range c.alternatives {
		texts[i] = s.media + s.fieldText()
	}
	return strings.Join(texts, "; ")
}

// capsOf drops repeats, which would otherwise multiply along a chain.
func capsOf(alternatives []structure) Caps {
	seen := map[string]bool{}
	distinct := slices.DeleteFunc(alternatives, func(s structure) bool {
		text := s.media + s.fieldText()
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
	return Caps{alternatives: distinct, limited: true}
}

func (s structure) intersect(t structure) (structure, bool) {
	if s.media != t.media {
		return s, false
	}
	both := structure{s.media, maps.Clone(s.fields)}
	for name, allowed := range t.fields {
		if mine, named := s.fields[name]; named {
			allowed = mine.intersect(allowed)
		}
		both.fields[name] = allowed
		if len(allowed) == 0 {
			return both, false
		}
	}
	return both, true
}

func (s structure) fieldText() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.fields)) {
		text.WriteString("," + name + "=" + s.fields[name].String())
	}
	return text.String()
}
