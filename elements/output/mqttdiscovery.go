package output

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A discoveryDevice announces one source's counts to Home Assistant, as a device with a sensor for each.
//
// The announcements are retained, so Home Assistant finds them whenever it starts. They hold no value: each has a
// template, which picks its number from the topic of the counts or of the counts by class.
type discoveryDevice struct {
	prefix                   string
	name                     string
	identity                 string // of the source, which its name alone may not be
	countsTopic, statusTopic string

	announced []countSensor
}

// A countSensor is one number among a source's counts.
type countSensor struct {
	shape     string
	label     string // empty for the count of all classes
	direction string // or "inside"
	isTotal   bool   // it is a line's, and so only grows
}

// A sensorConfig is the payload that announces a sensor.
type sensorConfig struct {
	Name               string       `json:"name"`
	UniqueID           string       `json:"unique_id"`
	StateTopic         string       `json:"state_topic"`
	ValueTemplate      string       `json:"value_template"`
	StateClass         string       `json:"state_class"`
	AvailabilityTopic  string       `json:"availability_topic"`
	AttributesTopic    string       `json:"json_attributes_topic,omitempty"`
	AttributesTemplate string       `json:"json_attributes_template,omitempty"`
	Device             deviceConfig `json:"device"`
}

type deviceConfig struct {
	Identifiers  []string `json:"identifiers"`
	Name         string   `json:"name"`
	Manufacturer string   `json:"manufacturer"`
}

// checkDiscovery refuses settings with which Home Assistant's sensors would be empty, or show another source's counts.
func (s *MQTTSink) checkDiscovery(sources []string) error {
	switch {
	case !s.Discovery:
		return nil
	case s.Publish != "counts":
		return pipeline.Invalidf("discovery announces counts, so it needs publish=counts")
	case !s.retains():
		return pipeline.Invalidf("discovery needs retained counts, or Home Assistant would start without them; " +
			"leave out retain=false")
	case len(sources) > 1 && !strings.Contains(string(s.topic), sourcePlaceholder):
		return pipeline.Invalidf("discovery needs a topic for each source; put %s in topic", sourcePlaceholder)
	case strings.ContainsAny(s.DiscoveryPrefix, "{}") || strings.HasSuffix(s.DiscoveryPrefix, "/"):
		return pipeline.Invalidf("discovery-prefix must have no braces, and no / at its end")
	}
	return topicPattern(s.DiscoveryPrefix).check("discovery-prefix")
}

func (s *MQTTSink) deviceOf(source string) *discoveryDevice {
	identity := s.host.SourceIdentity(source)
	if identity != source {
		s.host.Log().Warn("give " + source + " a name=, or its sensors share their topic with any other " + source)
	}
	return &discoveryDevice{
		prefix:      s.DiscoveryPrefix,
		name:        source,
		identity:    identity,
		countsTopic: s.topic.fill(source),
		statusTopic: s.dispatcher.statusTopic.fill(source),
	}
}

// update returns the topics that remove the sensors which some counts no longer have, and announce those that are new.
//
// A sensor stays for as long as its line or zone and its direction do. A class that is missing from the counts has
// only not been seen lately, and to remove its sensor would lose the user's settings for it.
func (d *discoveryDevice) update(counts buffers.Results) (topics []extraTopic, _ error) {
	var kept []countSensor
	for _, sensor := range d.announced {
		if sensor.isIn(counts) {
			kept = append(kept, sensor)
		} else {
			topics = append(topics, extraTopic{name: d.topicOf(sensor)})
		}
	}
	d.announced = kept
	for _, sensor := range sensorsOf(counts) {
		if slices.Contains(d.announced, sensor) {
			continue
		}
		config, err := json.Marshal(d.configOf(sensor))
		if err != nil {
			return nil, err
		}
		topics = append(topics, extraTopic{d.topicOf(sensor), string(config)})
		d.announced = append(d.announced, sensor)
	}
	return topics, nil
}

// sensorsOf returns a sensor for each count, and for each class that has it.
func sensorsOf(counts buffers.Results) (sensors []countSensor) {
	for _, shape := range slices.Sorted(maps.Keys(counts.Counts)) {
		labels := slices.Sorted(maps.Keys(counts.CountsByClass[shape]))
		for _, direction := range slices.Sorted(maps.Keys(counts.Counts[shape])) {
			sensor := countSensor{shape: shape, direction: direction, isTotal: isLine(counts.Counts[shape])}
			sensors = append(sensors, sensor)
			for _, label := range labels {
				sensor.label = label
				sensors = append(sensors, sensor)
			}
		}
	}
	return sensors
}

// isLine tells a line's counts from a zone's. It goes by their number too, as not all counts come from zones.
func isLine(counts map[string]int) bool {
	_, hasInside := counts["inside"]
	return !hasInside || len(counts) > 1
}

func (s countSensor) isIn(counts buffers.Results) bool {
	_, hasDirection := counts.Counts[s.shape][s.direction]
	return hasDirection && s.isTotal == isLine(counts.Counts[s.shape])
}

// id has the topic in it, since two sites may give their cameras the same name, and tell them apart by topic.
func (d *discoveryDevice) id() string { return "weft_" + digestOfNames(d.identity, d.countsTopic) }

func (s countSensor) id() string { return digestOfNames(s.shape, s.label, s.direction) }

func (d *discoveryDevice) topicOf(s countSensor) string {
	return d.prefix + "/sensor/" + d.id() + "/" + s.id() + "/config"
}

// digestOfNames stands for names in an identifier, where Home Assistant takes only ASCII letters, digits, _ and -.
func digestOfNames(names ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%+q", names))
	return fmt.Sprintf("%x", digest[:8])
}

func (d *discoveryDevice) configOf(s countSensor) sensorConfig {
	config := sensorConfig{
		Name:              s.shape + " " + s.direction,
		UniqueID:          d.id() + "_" + s.id(),
		StateTopic:        d.countsTopic,
		ValueTemplate:     s.valueTemplate(),
		StateClass:        "measurement",
		AvailabilityTopic: d.statusTopic,
		Device:            deviceConfig{Identifiers: []string{d.id()}, Name: d.name, Manufacturer: "Weft"},
	}
	if s.label != "" {
		config.Name += " (" + s.label + ")"
		config.StateTopic += byClassLevel
	}
	if s.isTotal {
		config.StateClass = "total_increasing"
		config.AttributesTopic = d.countsTopic + sinceLevel
		config.AttributesTemplate = `{{ {"since": ` + jinjaLookup("none", s.shape, "time") + "} | tojson }}"
	}
	return config
}

// valueTemplate gives no text where the count is missing, at which Home Assistant keeps the value that it had.
// A zero would make it add the whole total to its statistics again. A class that a zone's counts lack is not inside.
func (s countSensor) valueTemplate() string {
	switch {
	case s.label == "":
		return "{{ " + jinjaLookup(`""`, s.shape, s.direction) + " }}"
	case s.isTotal:
		return "{{ " + jinjaLookup(`""`, s.shape, s.label, s.direction) + " }}"
	default:
		return "{{ " + jinjaLookup("0", s.shape, s.label, s.direction) + " }}"
	}
}

// jinjaLookup returns an expression for the value under some keys of the message, or else the fallback:
//
//	value_json.get("door", {}).get("in", 0)
//
// Jinja reads each escape that Go writes in a string, so a key stays text whatever it holds.
func jinjaLookup(fallback string, keys ...string) string {
	var expression strings.Builder
	expression.WriteString("value_json")
	for i, key := range keys {
		otherwise := "{}"
		if i == len(keys)-1 {
			otherwise = fallback
		}
		asInJSON := string([]rune(key)) // each byte that is no UTF-8 becomes U+FFFD
		fmt.Fprintf(&expression, ".get(%s, %s)", strconv.QuoteToASCII(asInJSON), otherwise)
	}
	return expression.String()
}
