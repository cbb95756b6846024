package output

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// SetDrainTimeouts shortens the waits for a broker or a server, for a test that is not parallel.
func SetDrainTimeouts(t *testing.T, timeout time.Duration) {
	file, stop := fileTimeout, stopTimeout
	t.Cleanup(func() { fileTimeout, stopTimeout = file, stop })
	fileTimeout, stopTimeout = timeout, timeout
}

// SetMQTTSourcesLimit is for a test that is not parallel.
func SetMQTTSourcesLimit(t *testing.T, most int64) {
	previous := sourcesLimit
	t.Cleanup(func() { sourcesLimit = previous })
	sourcesLimit.Max = most
}

func TestTheStatusFollowsTheTopic(t *testing.T) {
	for topic, want := range map[topicPattern]string{
		"weft/{source}/results": "weft/a/status",
		"home/cam-{source}-1/x": "home/cam-a-1/status",
		"results/{source}":      "results/a/status",
		"home":                  "home/a/status",
	} {
		if got := topic.status().fill("a"); got != want {
			t.Errorf("%s gives %s, want %s", topic, got, want)
		}
	}
}

func TestAnOutboxShedsTheOldestOfTheLeastImportant(t *testing.T) {
	payload := make([]byte, mostOutboxBytes/4)
	rapid.Check(t, func(t *rapid.T) {
		outbox := newOutbox[*mqttMessage]()
		for range rapid.IntRange(1, 40).Draw(t, "messages") {
			size := rapid.IntRange(0, 4).Draw(t, "size") * len(payload) / 4
			outbox.add(&mqttMessage{payload: payload[:size], important: rapid.Bool().Draw(t, "important")})
			before := slices.Clone(outbox.messages)
			dropped := len(outbox.shed())

			byWorth := slices.Concat(
				slices.DeleteFunc(slices.Clone(before), func(m *mqttMessage) bool { return m.important }),
				slices.DeleteFunc(slices.Clone(before), func(m *mqttMessage) bool { return !m.important }))
			gone := byWorth[:dropped]
			want := slices.DeleteFunc(before, func(m *mqttMessage) bool { return slices.Contains(gone, m) })
			if !slices.Equal(outbox.messages, want) || outbox.bytes > mostOutboxBytes {
				t.Fatalf("after shedding %d, the wrong messages are left, of %d bytes", dropped, outbox.bytes)
			}
		}
	})
}
