package pipeline_test

import "testing"

func TestStatsAreNotLiveOnceEverySourceHasMetAFile(t *testing.T) {
	for _, bothMeetFiles := range []bool{false, true} {
		first, second := &camera{frames: 1, meetsFile: true}, &camera{frames: 1, meetsFile: bothMeetFiles}
		p := build(t, chain{first, &sink{}}, chain{second, &sink{}})
		if !p.Stats().Live {
			t.Error("it is not live before it runs")
		}
		if isLive := run(t, p).Stats().Live; isLive == bothMeetFiles {
			t.Errorf("both sources have met files: %v; it is live: %v", bothMeetFiles, isLive)
		}
	}
}
