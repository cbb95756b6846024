//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// writeStream writes a recording in which one person a frame crosses a door, while another stands in a zone.
func (d desk) writeStream(name string, rate, frames int) {
	var lines strings.Builder
	person := func(track, x, y int) string {
		return fmt.Sprintf(`{"label":"person","track":%d,"box":{"x":%d,"y":%d,"width":10,"height":20}}`, track, x, y)
	}
	for i := range frames {
		const line = `{"source":"shop","frame":%d,"pts":%v,"width":100,"height":100,"detections":[%s,%s,%s]}` + "\n"
		pts := float64(i) / float64(rate)
		fmt.Fprintf(&lines, line, i, pts, person(1, 80, 70), person(i+2, 20, 50), person(i+3, 20, 10))
	}
	d.write(name, lines.String())
	d.write("shop.json", `{"lines": [{"name": "door", "points": [[0, 0.5], [0.5, 0.5]]}],
		"zones": [{"name": "till", "points": [[0.7, 0.7], [1, 0.7], [1, 1], [0.7, 1]]}]}`)
}

type countedResult struct {
	Counts map[string]map[string]int
	Since  map[string]struct{ Time time.Time } `json:"counts_since"`
}

// countedResults leaves out a last line that was cut short.
func (d desk) countedResults(text string) (all []countedResult) {
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			all = append(all, countedResult{})
			d.must(json.Unmarshal([]byte(line), &all[len(all)-1]))
		}
	}
	return all
}

func TestTotalsOutlastKills(t *testing.T) {
	const rate = 25 // frames, and so crossings, a second
	const line = "pipe-launch jsonsrc location=in.jsonl ! identity sync=true ! " +
		"zones config=shop.json state=shop.state ! jsonsink"
	d := newDesk(t)
	d.writeStream("in.jsonl", rate, 60*rate)
	random := rand.New(rand.NewPCG(5, 6))
	var last countedResult
	enters := 0
	for kill := range 21 {
		p := d.command(line).start()
		frames := 1 + random.IntN(rate)
		if kill == 0 {
			frames = 2 * rate
		}
		p.until("gave results", func() bool { return strings.Count(p.stdout.String(), "\n") >= frames })
		if kill == 0 {
			d.command(line).exits(1, "another pipeline is keeping its state in shop.state")
		}
		time.Sleep(time.Duration(random.Int64N(int64(time.Second / rate))))
		<-p.signal(syscall.SIGKILL).ended
		results := d.countedResults(p.stdout.String())
		first := results[0]
		fall := last.Counts["door"]["right"] - first.Counts["door"]["right"]
		goesOn := kill == 0 || fall <= rate && first.Since["door"] == last.Since["door"]
		if !goesOn || first.Counts["till"]["inside"] != 1 {
			t.Errorf("after kill %d, %v became %v", kill, last, first)
		}
		enters += strings.Count(p.stdout.String(), `"enter"`)
		last = results[len(results)-1]
	}
	if enters != 1 || last.Counts["door"]["right"] < 4*rate {
		t.Errorf("there were %d enter events, and in the end %v", enters, last)
	}

	stopped := d.command(line).start()
	stopped.untilWritten(&stopped.stdout, `"cross"`).signal(os.Interrupt).exits(0)
	before := d.countedResults(stopped.stdout.String())
	again := d.command(line).start()
	after := d.countedResults(again.untilWritten(&again.stdout, `"cross"`).stdout.String())
	if fmt.Sprint(before[len(before)-1]) != fmt.Sprint(after[0]) {
		t.Errorf("after a clean stop, %v became %v", before[len(before)-1], after[0])
	}
}
