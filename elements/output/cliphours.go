package output

import (
	"strings"
	"time"

	"github.com/weft/weft/pipeline"
)

// dailyHours is a stretch of each day, in minutes from midnight. One that ends where it starts is the whole day.
type dailyHours struct{ from, to int }

func parseDailyHours(text string) (dailyHours, error) {
	if text == "" {
		return dailyHours{}, nil
	}
	parsable := strings.ReplaceAll(text, "24:00", "00:00")
	start, end, _ := strings.Cut(parsable, "-")
	from, fromErr := time.Parse("15:04", start)
	to, toErr := time.Parse("15:04", end)
	if fromErr != nil || toErr != nil {
		return dailyHours{}, pipeline.Invalidf("hours is %q, but must be two times of day, such as 22:00-06:00", text)
	}
	return dailyHours{minuteOfDay(from), minuteOfDay(to)}, nil
}

func minuteOfDay(t time.Time) int { return t.Hour()*60 + t.Minute() }

func (h dailyHours) include(t time.Time) bool {
	minute := minuteOfDay(t)
	if h.from < h.to {
		return h.from <= minute && minute < h.to
	}
	return h.from <= minute || minute < h.to // it spans midnight
}
