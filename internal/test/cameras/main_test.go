//go:build cgo

package cameras_test

import (
	"flag"
	"log"
	"os"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 20, "how many random combinations of quirks each test tries")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first combination")
	verdicts  = flag.Bool("verdicts", false, "run ffmpeg on every quirk, to check the table's verdicts")
)

func TestMain(m *testing.M) {
	// The cameras play in real time, so these tests mostly wait. A -parallel on the command line still wins.
	if err := flag.Set("test.parallel", "24"); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}
