package buffers

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A choice is the values that a field may have, best first.
type choice []span

// A span is a word, a number, or a range of numbers.
type span struct{ low, high scalar }

// A scalar keeps its text, since digits may as well be hexadecimal data as a number.
type scalar struct {
	text   string
	number float64 // NaN for a word
}

// decimalUnit says how far decimals count. A Fraction then holds each exactly.
const decimalUnit = 1e6

func newScalar(text string) scalar {
	s := scalar{text, math.NaN()}
	if strings.Trim(text, "0123456789+-./") != "" || len(text) > 24 {
		return s
	}
	above, below, isFraction := strings.Cut(text, "/")
	if !isFraction {
		below = "1"
	}
	numerator, err1 := strconv.ParseFloat(above, 64)
	denominator, err2 := strconv.ParseFloat(below, 64)
	if err1 == nil && err2 == nil && denominator > 0 {
		s.number = numerator / denominator
	}
	if strings.Contains(text, ".") && s.number >= 1/decimalUnit {
		s.number = math.Round(s.number*decimalUnit) / decimalUnit
	}
	return s
}

func (s scalar) isNumber() bool { return !math.IsNaN(s.number) }

func (s scalar) String() string {
	if s.text != "" && !strings.ContainsFunc(s.text, func(r rune) bool { return !isWordRune(r) }) {
		return s.text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.text) + `"`
}

func isWordRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-+./:", r)
}

func only(text string) choice {
	s := newScalar(text)
	return choice{{s, s}}
}

func (s span) intersect(t span) (span, bool) {
	if !s.low.isNumber() || !t.low.isNumber() {
		return s, strings.EqualFold(s.low.text, t.low.text)
	}
	if t.low.number > s.low.number {
		s.low = t.low
	}
	if t.high.number < s.high.number {
		s.high = t.high
	}
	return s, s.low.number <= s.high.number
}

func (s span) hasSameText(t span) bool { return s.low.text == t.low.text && s.high.text == t.high.text }

func (s span) String() string {
	if s.low.number < s.high.number {
		return fmt.Sprintf("[%v,%v]", s.low, s.high)
	}
	return s.low.String()
}

func (c choice) intersect(d choice) (both choice) {
	for _, s := range c {
		for _, t := range d {
			common, ok := s.intersect(t)
			if ok && !slices.ContainsFunc(both, common.hasSameText) {
				both = append(both, common)
			}
		}
	}
	return both
}

// nearest returns the value closest to the wanted one; for a word that is not allowed, the first.
func (c choice) nearest(wanted choice) scalar {
	if both := wanted.intersect(c); len(both) > 0 {
		return both[0].low
	}
	best := c[0].low
	if len(wanted) == 0 {
		return best
	}
	distance := func(s scalar) float64 { return math.Abs(s.number - wanted[0].low.number) }
	for _, s := range c {
		for _, end := range []scalar{s.low, s.high} {
			if distance(end) < distance(best) {
				best = end
			}
		}
	}
	return best
}

func (c choice) String() string {
	if len(c) == 1 {
		return c[0].String()
	}
	texts := make([]string, len(c))
	for i, s := range c {
		texts[i] = s.String()
	}
	return "{" + strings.Join(texts, ",") + "}"
}
