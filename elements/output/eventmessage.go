package output

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// An eventMessage is an event that is sent without its frame.
type eventMessage struct {
	Source  string  `json:"source"`
	Attempt int64   `json:"attempt,omitempty"`
	Frame   int64   `json:"frame"`
	PTS     float64 `json:"pts"`
	Time    string  `json:"time,omitempty"`
	buffers.Event
}

// eventMessagesOf returns a message for each of a buffer's events.
func eventMessagesOf(h *pipeline.Host, b *buffers.Buffer) (messages []eventMessage) {
	if len(b.Events) == 0 {
		return nil
	}
	r := deliveredResult(h, b)
	for _, e := range r.Events {
		messages = append(messages, eventMessage{r.Source, r.Attempt, r.Frame, r.PTS, r.Time, e})
	}
	return messages
}
