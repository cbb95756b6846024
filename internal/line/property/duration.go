package property

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

var durationType = reflect.TypeFor[time.Duration]()

var unitNames = map[string]string{
	"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds", "m": "minutes", "h": "hours",
}

// A bareRule says how to read a duration that is written as a number with no unit.
//
// GStreamer counts one timeout in microseconds and the next in nanoseconds, and Weft reads them alike so that its
// lines work. But whoever writes timeout=30 means seconds. So a bare number must be 0, or in a plausible range.
type bareRule struct {
	unit              string // if empty, no bare number but 0 is taken
	shortest, longest time.Duration
	stated            bool // the range comes from a tag
}

// bareRuleOf reads the tags unit:"us" and plausible:"100ms,10m". Without the second, the range is from 1 ms up.
func bareRuleOf(tag reflect.StructTag) bareRule {
	rule := bareRule{unit: tag.Get("unit"), shortest: time.Millisecond, longest: math.MaxInt64}
	from, to, _ := strings.Cut(tag.Get("plausible"), ",")
	if shortest, err := time.ParseDuration(from); err == nil {
		rule.shortest, rule.stated = shortest, true
	}
	if longest, err := time.ParseDuration(to); err == nil {
		rule.longest = longest
	}
	return rule
}

// ParseDuration reads a duration for a property that no struct declares. A bare number counts in the unit, which is
// a nanosecond or a microsecond, and must come to 0 or to at least the shortest.
func ParseDuration(text string, unit, shortest time.Duration) (time.Duration, error) {
	rule := bareRule{unit: "us", shortest: shortest, longest: math.MaxInt64}
	if unit == time.Nanosecond {
		rule.unit = "ns"
	}
	return parseDuration(text, rule)
}

func parseDuration(text string, rule bareRule) (time.Duration, error) {
	_, err := strconv.ParseFloat(text, 64)
	isBare := err == nil
	unit := ""
	if isBare {
		unit = rule.unit
	}
	d, err := time.ParseDuration(text + unit)
	switch {
	case err != nil:
		return 0, errors.New("it must be a duration, such as 5s or 200ms")
	case isBare && d >= 0 && !isZero(text) && !rule.isPlausible(d):
		return 0, fmt.Errorf("a bare number is %s, so this would be %v; write the unit, as in %s",
			unitNames[unit], d, rule.withLikelyUnit(text))
	}
	return d, nil
}

func isZero(number string) bool { return strings.Trim(number, "+-0.") == "" }

func (r bareRule) isPlausible(d time.Duration) bool { return d >= r.shortest && d <= r.longest }

// withLikelyUnit adds the largest unit that gives a wait of ordinary length: 30s, but 5000ms.
func (r bareRule) withLikelyUnit(number string) string {
	for _, unit := range []string{"s", "ms", "us"} {
		if d, err := time.ParseDuration(number + unit); err == nil && d <= min(r.longest, 10*time.Minute) {
			return number + unit
		}
	}
	return number + "ns"
}

// checkLength refuses what a Go program gets by leaving the unit out: Timeout: 30 is 30 ns.
func (r bareRule) checkLength(d time.Duration) error {
	shortest := time.Microsecond
	if r.stated {
		shortest = min(r.shortest, time.Millisecond)
	}
	if d > 0 && d < shortest {
		return errors.New("it is too short to be meant; write a duration such as 30s, or in Go 30 * time.Second")
	}
	return nil
}
