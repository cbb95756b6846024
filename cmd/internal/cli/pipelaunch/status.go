package pipelaunch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/pipeline"
)

// status is the line that a terminal shows during a run.
func status(s pipeline.Stats, elapsed time.Duration) string {
	pace := fmt.Sprintf("%s, %.1f fps", count(s.Frames, "frame", "frames"), float64(s.Frames)/elapsed.Seconds())
	switch {
	case s.Live && s.Frames == 0:
		return fmt.Sprintf("%v  waiting for the first frame", elapsed.Round(time.Second))
	case s.Live:
		return fmt.Sprintf("%v  %s, %s", elapsed.Round(time.Second), pace, liveHealth(s))
	case s.Progress > 0:
		left := time.Duration(float64(elapsed) * max(1/s.Progress-1, 0))
		return fmt.Sprintf("%s  %s, %v left", console.Bar(s.Progress), pace, left.Round(time.Second))
	default:
		return fmt.Sprintf("%v  %s", elapsed.Round(time.Second), pace)
	}
}

func liveHealth(s pipeline.Stats) string {
	lost := count(s.PacketsLost, "packet", "packets")
	return fmt.Sprintf("%d dropped, %s lost, latency %.0f ms", s.Dropped, lost, s.Latency.P50)
}

// summary is the totals, and then a line for each element that counted anything.
func summary(s pipeline.Stats, elapsed time.Duration) []string {
	frames := count(s.Frames, "frame", "frames")
	copies := count(s.Copies, "copy", "copies")
	total := fmt.Sprintf("%s in %.2fs, %s", frames, elapsed.Seconds(), copies)
	if s.Live {
		total += ", " + liveHealth(s)
	}
	lines := []string{total}
	for _, element := range slices.Sorted(maps.Keys(s.Elements)) {
		var counts []string
		for name, n := range s.Elements[element].Counters {
			if n != 0 {
				counts = append(counts, fmt.Sprintf("%s %d", strings.ReplaceAll(name, "_", " "), n))
			}
		}
		if counts != nil {
			slices.Sort(counts)
			lines = append(lines, element+": "+strings.Join(counts, ", "))
		}
	}
	return lines
}

func count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
