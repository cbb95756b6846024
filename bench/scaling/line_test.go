//go:build unix

package scaling

import (
	"fmt"
	"strings"
	"testing"
)

const small = " ! video/x-raw,width=32,height=32"

func BenchmarkElements(b *testing.B) {
	for _, shape := range []struct{ name, part, end string }{
		{"chain", " ! identity", " ! fakesink"},
		{"queues", " ! queue", " ! fakesink"},
		{"branches", " t. ! fakesink", ""},
	} {
		scale(b, shape.name, 50, func(b *testing.B, elements int) func() {
			parts := strings.Repeat(shape.part, elements)
			return launching(b, "videotestsrc num-buffers=10"+small+" ! tee name=t"+parts+shape.end)
		})
	}
}

func BenchmarkStreams(b *testing.B) {
	source := " videotestsrc num-buffers=30" + small
	job := func(b *testing.B) string {
		return fmt.Sprintf("%s ! track ! zones config=%s ! jsonsink location=/dev/null", detector(b, 10), zones(b))
	}
	scale(b, "apart", 4, func(b *testing.B, streams int) func() {
		return launching(b, strings.Repeat(source+job(b), streams))
	})
	scale(b, "joined", 4, func(b *testing.B, streams int) func() {
		return launching(b, "funnel name=all"+job(b)+strings.Repeat(source+" ! all.", streams))
	})
}
