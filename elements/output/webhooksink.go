package output

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[WebhookSink]("webhooksink", `Posts events to a URL, as JSON, with a snapshot if asked.

It may end a chain, or pass each frame on. A post that fails is tried again. A live source never waits for the server,
and a file waits rather than lose an event. If any event is not delivered, the run ends in an error.

	... ! nms ! track ! zones config=shop.json ! webhooksink url=https://alerts.example/shop on=loiter cooldown=5m`)
}

// WebhookSink posts events over HTTP. It is a [pipeline.Filter] that may end a chain.
type WebhookSink struct {
	URL      string        `doc:"where to post: http://HOST/PATH or https://HOST/PATH" required:"true"`
	On       []string      `doc:"the events to post, as TYPE or TYPE:SHAPE, such as loiter, enter:till or sound:Glass; by default, all"`
	Headers  []string      `doc:"headers to send, each as NAME: VALUE, such as Authorization: Bearer TOKEN"`
	Snapshot bool          `doc:"add the frame to each post, as a JPEG in base64"`
	Cooldown time.Duration `doc:"how long after an event to post no other of the same source, type and zone, line or sound, by the stream's time" min:"0s"`
	Retries  *int          `doc:"how many times a post that fails is tried again" default:"5" min:"0" max:"100"`
	Timeout  time.Duration `doc:"how long one try may take" default:"10s" min:"1ms" max:"5m"`
	CAFile   string        `doc:"a PEM file of the authorities to trust, in place of the system's" name:"ca-file" file:"read"`
	CertFile string        `doc:"a PEM file of the client certificate to log in with" file:"read"`
	KeyFile  string        `doc:"a PEM file of that certificate's private key; by default it is in cert-file" file:"read"`

	host   *pipeline.Host
	poster *webhookPoster
}

// suppressed counts the events that came during a cool-down.
const suppressed = "suppressed"

// A webhookMessage is the body of a post.
type webhookMessage struct {
	eventMessage
	Snapshot []byte `json:"snapshot,omitempty"`
}

// Rule implements [pipeline.Ruled].
func (s *WebhookSink) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: resultCaps, Needs: pipeline.Events, Traits: pipeline.Blind | pipeline.MayEnd}
	if s.Snapshot {
		rule.Takes = buffers.KnownVideo
		rule.Memory = allocator.Anywhere
		rule.Traits = pipeline.HidesNothing | pipeline.MayEnd
	}
	return rule
}

// Start implements [pipeline.Starter].
func (s *WebhookSink) Start(h *pipeline.Host) error {
	if err := newEventChecker(h).check(s.On); err != nil {
		return err
	}
	if s.Snapshot && h.Feeds(redacts) {
		return pipeline.Invalidf("its snapshots would show what redact hides further on; put it after redact, " +
			"or to post the whole picture, on another branch of a tee")
	}
	server, err := newWebhookServer(s)
	if err != nil {
		return err
	}
	s.host = h
	s.poster = startWebhookPoster(h, server, *s.Retries)
	return nil
}

// redacts reports whether a rule is that of an element which changes each frame by its own results, as redact does.
func redacts(rule pipeline.Rule) bool {
	const traits = pipeline.Alters | pipeline.Fresh
	return rule.Traits&traits == traits
}

// Process implements [pipeline.Filter].
func (s *WebhookSink) Process(b *buffers.Buffer, out pipeline.Output) error {
	chosen := s.choose(b)
	var snapshot []byte
	if s.Snapshot && len(chosen) > 0 && !b.Flags.Has(buffers.EventsOnly) {
		snapshot = stillOf(s.host, b)
	}
	for _, message := range chosen {
		body, err := json.Marshal(webhookMessage{message, snapshot})
		if err != nil {
			return err
		}
		if err := s.poster.send(b.Stream, body); err != nil {
			return err
		}
	}
	return out.Push(b)
}

// choose returns those of a buffer's events that are to be posted.
func (s *WebhookSink) choose(b *buffers.Buffer) (chosen []eventMessage) {
	for _, message := range eventMessagesOf(s.host, b) {
		if !triggers(s.On).includeEvent(message.Event) {
			continue
		}
		cooling := pipeline.StateOf[cooldowns](s.host, b)
		if cooling.begin(eventName(message.Event), b.PTS, s.Cooldown) {
			chosen = append(chosen, message)
		} else {
			s.host.Count(b.Stream, suppressed, 1)
		}
	}
	return chosen
}

// NextFile implements [pipeline.FileFollower]. Each file has timestamps of its own.
func (s *WebhookSink) NextFile(stream buffers.Stream, _ pipeline.Output) error {
	*pipeline.StateIn[cooldowns](s.host, stream) = cooldowns{}
	return nil
}

// Flush implements [pipeline.Flusher].
func (s *WebhookSink) Flush(pipeline.Output) error { return s.poster.finish() }

// cooldowns is those that are running in one stream.
type cooldowns struct {
	began map[string]time.Duration // the timestamp of the event that was posted, by its name
}

// begin starts the cool-down of an event, and reports false if that is running already.
func (c *cooldowns) begin(name string, now, length time.Duration) bool {
	// Timestamps that jump back end a cool-down too, or it would last until they had caught up.
	maps.DeleteFunc(c.began, func(_ string, began time.Duration) bool { return (now - began).Abs() >= length })
	if _, isRunning := c.began[name]; isRunning {
		return false
	}
	if c.began == nil {
		c.began = map[string]time.Duration{}
	}
	c.began[name] = now
	return true
}
