package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/passes"
)

// A sourceChannel says where a channel of a shuffled tensor comes from: which argument of the task, and which channel.
type sourceChannel struct{ source, channel int }

// numberSources returns the nodes that picks come from, and the picks in their terms.
func numberSources(picks []passes.Pick) (sources []*graph.Node, channels []sourceChannel) {
	for _, p := range picks {
		if !slices.Contains(sources, p.Source) {
			sources = append(sources, p.Source)
		}
		channels = append(channels, sourceChannel{slices.Index(sources, p.Source), p.Channel})
	}
	return sources, channels
}

// shuffle gathers shuffled channels, for a kernel that cannot read them where they lie.
func (s *selector) shuffle(n *graph.Node) *task {
	if passes.JoinsChannels(n) || s.shuffles.Of(n) == nil {
		return nil
	}
	sources, channels := numberSources(s.shuffles.Of(n))
	if len(n.Args) == 2 && len(sources) == 1 && sources[0] == n.Args[0] { // one pass beats one for each run
		t := reference(n)
		t.Name = "shuffle"
		return t
	}
	build := func(out value, args []value) step {
		var steps []step
		last := out.Rank - 1
		for first := 0; first < len(channels); {
			x := args[channels[first].source]
			count, stride := evenRun(channels[first:]), 1
			if count > 1 {
				stride = channels[first+1].channel - channels[first].channel
			}
			to := out.with(out.Slice(last, first, count, 1))
			from := x.with(x.Slice(last, channels[first].channel, count, stride))
			steps = append(steps, copyStep(array.Float32, to, from))
			first += count
		}
		return inSequence(steps...)
	}
	return &task{KernelTime: named("shuffle"), writes: forward, args: arguments(forward, sources...), build: build}
}

// evenRun counts the leading channels that are evenly spaced in one source.
func evenRun(channels []sourceChannel) (count int) {
	for count = 1; count < len(channels) && channels[count].source == channels[0].source; count++ {
		if channels[count].channel-channels[count-1].channel != channels[1].channel-channels[0].channel {
			break
		}
	}
	return count
}
