package output

import (
	"encoding/json"
	"reflect"

	"github.com/weft/weft/buffers"
)

// The levels below the topic of the counts, for the counts by class and for when each count began.
const byClassLevel, sinceLevel = "/by_class", "/since"

// updateExtras keeps the counts by class, their start times and the sensors in step with a buffer's counts.
func (s *MQTTSink) updateExtras(stream *mqttStream, b *buffers.Buffer) error {
	counts := b.OnlyCounts()
	// A frame that zones has seen has no counts only if the last line or zone was removed.
	_, hasPassedZones := buffers.Attached[buffers.Shapes](b)
	if len(counts.Counts) == 0 && !hasPassedZones || reflect.DeepEqual(counts, stream.detailed) {
		return nil
	}
	stream.detailed = counts
	details, err := detailsOf(s.topic.fill(b.Stream.Name()), counts)
	if err != nil {
		return err
	}
	stream.connection.extras.set(details)
	if stream.device == nil {
		return nil
	}
	sensors, err := stream.device.update(counts)
	if err != nil {
		return err
	}
	stream.connection.extras.set(sensors)
	return nil
}

// detailsOf returns the topics below that of some counts. There are none for a recording that has only the counts.
func detailsOf(topic string, counts buffers.Results) ([]extraTopic, error) {
	if len(counts.CountsByClass) == 0 && len(counts.CountsSince) == 0 {
		return nil, nil
	}
	byClass, err := objectOf(counts.CountsByClass)
	if err != nil {
		return nil, err
	}
	since, err := objectOf(counts.CountsSince)
	if err != nil {
		return nil, err
	}
	return []extraTopic{{topic + byClassLevel, byClass}, {topic + sinceLevel, since}}, nil
}

// objectOf returns a map as a JSON object, even if it is nil.
func objectOf[V any](values map[string]V) (string, error) {
	if values == nil {
		return "{}", nil
	}
	object, err := json.Marshal(values)
	return string(object), err
}
