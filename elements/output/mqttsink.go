package output

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MQTTSink]("mqttsink", `Publishes results, events or counts to an MQTT broker, as JSON.

Each source has a retained status, which is "online" while its frames come, and otherwise "offline". A file waits for
the broker; for a live source, up to 10,000 messages wait instead. If any message is not delivered, the run ends in an
error. With publish=counts, discovery=true makes each count a sensor in Home Assistant.

	... ! nms ! track ! zones config=door.json ! mqttsink url=mqtt://localhost publish=counts`)
}

// MQTTSink publishes results, events or counts. A file waits for the broker, and a live source never does.
type MQTTSink struct {
	URL         string `doc:"the broker: mqtt://HOST[:1883], or mqtts://HOST[:8883] for TLS" default:"mqtt://localhost"`
	User        string `doc:"the name to log in with"`
	Password    string `doc:"the password to log in with"`
	Topic       string `doc:"the topic, in which {source} is filled in; by default weft/{source}/ and the value of publish"`
	StatusTopic string `doc:"the topic of each source's status; by default the levels of topic up to {source}, and then status"`
	QoS         *int   `doc:"the quality of service; at 0, what is on its way when the broker goes is lost" name:"qos" default:"1" min:"0" max:"2"`
	Retain      *bool  `doc:"have the broker keep each topic's last message; by default, only for counts"`
	Publish     string `doc:"what to send: each frame's result, each event, or the counts when they change" default:"results" choices:"results,events,counts"`
	ClientID    string `doc:"the client identifier of the first source, to which each other adds -NAME; by default a random one" name:"client-id"`
	CAFile      string `doc:"a PEM file of the authorities to trust, in place of the system's" name:"ca-file" file:"read"`
	CertFile    string `doc:"a PEM file of the client certificate to log in with" file:"read"`
	KeyFile     string `doc:"a PEM file of that certificate's private key; by default it is in cert-file" file:"read"`

	Discovery       bool   `doc:"with publish=counts, announce a sensor for each count to Home Assistant"`
	DiscoveryPrefix string `doc:"the topic under which Home Assistant looks for those" default:"homeassistant"`

	host       *pipeline.Host
	topic      topicPattern
	identity   clientIdentity
	dispatcher *mqttDispatcher
}

// Rule implements [pipeline.Ruled].
func (s *MQTTSink) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: resultCaps, Uses: pipeline.Events, Traits: pipeline.Blind}
	switch s.Publish {
	case "counts":
		rule.Needs = pipeline.Counts
	case "events":
		rule.Needs = pipeline.Events
	default:
		rule.Uses |= pipeline.Detections
	}
	return rule
}

// Start implements [pipeline.Starter].
func (s *MQTTSink) Start(h *pipeline.Host) error {
	s.host = h
	s.topic = topicPattern(cmp.Or(s.Topic, "weft/{source}/"+s.Publish))
	status := cmp.Or(topicPattern(s.StatusTopic), s.topic.status())
	if err := s.topic.check("topic"); err != nil {
		return err
	}
	if err := status.check("status-topic"); err != nil {
		return err
	}
	if err := checkClientID(s.ClientID); err != nil {
		return err
	}
	sources, _ := h.SourceNames()
	if err := checkSourceCount(len(sources)); err != nil {
		return err
	}
	if err := s.checkDiscovery(sources); err != nil {
		return err
	}
	if status == s.topic {
		return pipeline.Invalidf("%s is the topic of the status; give another topic or status-topic", status)
	}
	broker, err := parseMQTTBroker(s.URL, s.User, s.Password, tlsFiles{s.CAFile, s.CertFile, s.KeyFile})
	if err != nil {
		return err
	}
	s.identity = clientIdentity{broker.address, s.ClientID}
	if err := s.identity.claim(h.Name()); err != nil {
		return err
	}
	s.dispatcher = &mqttDispatcher{
		host:        h,
		broker:      broker,
		clientID:    s.ClientID,
		statusTopic: status,
		resendsLast: s.Publish == "counts",
		retains:     s.retains(),
		needsExtras: s.Discovery,
	}
	s.dispatcher.start()
	return nil
}

func (s *MQTTSink) retains() bool {
	if s.Retain != nil {
		return *s.Retain
	}
	return s.Publish == "counts"
}

// An mqttStream is what the sink keeps for one stream.
type mqttStream struct {
	connection *mqttConnection // nil if it was refused one
	counts     map[string]map[string]int
	detailed   buffers.Results  // the counts that the extra topics were last made from
	device     *discoveryDevice // nil without discovery
	isOnline   bool
	wasOffline bool
}

// StartStream implements [pipeline.StreamStarter].
func (s *MQTTSink) StartStream(stream buffers.Stream) (err error) {
	state := pipeline.StateIn[mqttStream](s.host, stream)
	if s.Discovery {
		state.device = s.deviceOf(stream.Name())
	}
	state.connection, err = s.dispatcher.connect(stream)
	return err
}

// StreamOffline implements [pipeline.StreamWatcher].
func (s *MQTTSink) StreamOffline(stream buffers.Stream, _ pipeline.Output) error {
	state := pipeline.StateIn[mqttStream](s.host, stream)
	state.isOnline, state.wasOffline = false, true
	s.dispatcher.setOnline(state.connection, stream, false)
	return nil
}

// EndStream implements [pipeline.StreamEnder].
func (s *MQTTSink) EndStream(stream buffers.Stream, _ pipeline.Output) error {
	if c := pipeline.StateIn[mqttStream](s.host, stream).connection; c != nil {
		s.dispatcher.disconnect(c, stream)
	}
	return nil
}

// Consume implements [pipeline.Sink].
func (s *MQTTSink) Consume(b *buffers.Buffer) error {
	stream := pipeline.StateOf[mqttStream](s.host, b)
	// Sound may go on all through an outage of the pictures.
	isStillAway := stream.wasOffline && !b.Stream.Online()
	if !stream.isOnline && !b.Flags.Has(buffers.EventsOnly) && !isStillAway {
		stream.isOnline = true
		s.dispatcher.setOnline(stream.connection, b.Stream, true)
	}
	newCounts := stream.noteCounts(b)
	switch s.Publish {
	case "results":
		return s.send(stream, deliveredResult(s.host, b), newCounts || len(b.Events) > 0)
	case "counts":
		if newCounts {
			if err := s.send(stream, b.Counts, true); err != nil {
				return err
			}
		}
		return s.updateExtras(stream, b) // second, so that no sensor is announced before its count is there
	case "events":
		for _, message := range eventMessagesOf(s.host, b) {
			if err := s.send(stream, message, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteCounts reports whether a buffer's counts differ from its source's last.
func (s *mqttStream) noteCounts(b *buffers.Buffer) (changed bool) {
	if len(b.Counts) == 0 || maps.EqualFunc(s.counts, b.Counts, maps.Equal) {
		return false
	}
	s.counts = b.Counts
	return true
}

func (s *MQTTSink) send(stream *mqttStream, value any, important bool) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.dispatcher.send(stream.connection, &mqttMessage{
		topic:     s.topic.fill(stream.connection.source.Name()),
		payload:   payload,
		qos:       byte(*s.QoS),
		retain:    s.retains(),
		important: important,
	})
}

// Flush implements [pipeline.Flusher].
func (s *MQTTSink) Flush(pipeline.Output) error { return s.dispatcher.finish() }

// Close implements [io.Closer].
func (s *MQTTSink) Close() error {
	s.identity.release()
	return nil
}
