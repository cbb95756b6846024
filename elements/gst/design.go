package gst

// #include "gstreamer.h"
import "C"

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/pipeline"
)

// A design says how to build a bin. It holds nothing of GStreamer's, so a pipeline that never runs leaks nothing.
type design struct {
	members     []*node
	links       []string
	inlets      []inletSpec
	outlets     []outletSpec
	muxerQueues []*node // the queues before muxers
	traits      pipeline.Traits
	bin         *bin // see shared
}

// An inletSpec says where an inlet feeds the bin.
type inletSpec struct {
	head *node // the helper that the inlet pushes into
	to   *node // the element of the line that head feeds
	// deferred means that the stream's format must choose among a muxer's pads,
	// so head is linked to the muxer only when the first buffer comes.
	deferred bool
	takes    buffers.Caps
}

// An outletSpec says where an outlet empties the bin.
type outletSpec struct {
	from  *node // the element of the line that feeds tail
	tail  *node // the helper that the outlet takes from
	gives buffers.Caps
}

// muxerQueueBytes is how far one input of a muxer may run ahead of another. One demuxer may feed both, so it must
// not wait while an encoder looks ahead, or after the other track has ended.
const muxerQueueBytes = 256 << 20

// demuxed stands for what a demuxer or decodebin may give, where it says only "anything".
var demuxed = strings.Fields(`video/x-raw audio/x-raw video/x-h264 video/x-h265 video/x-vp8 video/x-vp9 video/x-av1
	video/mpeg image/jpeg image/png audio/mpeg audio/x-opus audio/x-alaw audio/x-mulaw`)

// helper adds an element of GStreamer's core. Its errors bear the name of the element that it serves.
func (d *design) helper(name string, serves *node, properties ...launch.Property) port {
	n := &node{Item: launch.Item{Properties: properties}, name: serves.name, kind: &kind{name: name}}
	d.members = append(d.members, n)
	return port{node: n}
}

// queueBefore adds the queue that an input of a muxer needs, if the muxer has other inputs.
func (d *design) queueBefore(to port) (queue port, needed bool) {
	if len(to.inputs) < 2 || !to.kind.is("Muxer", "Sink") {
		return queue, false
	}
	queue = d.helper("queue", to.node,
		launch.Property{Name: "max-size-bytes", Value: strconv.Itoa(muxerQueueBytes)},
		launch.Property{Name: "max-size-buffers", Value: "0"},
		launch.Property{Name: "max-size-time", Value: "0"},
	)
	d.muxerQueues = append(d.muxerQueues, queue.node)
	return queue, true
}

func (d *design) link(from, to port) {
	if queue, needed := d.queueBefore(to); needed {
		d.connect(from, queue)
		from = queue
	}
	d.connect(from, to)
}

func (d *design) connect(from, to port) {
	d.links = append(d.links, fmt.Sprintf("%s.%s ! %s.%s", d.alias(from.node), from.pad, d.alias(to.node), to.pad))
}

func (d *design) addInlet(to port) int {
	head, queued := d.queueBefore(to)
	if !queued {
		head = d.helper("identity", to.node)
	}
	e := inletSpec{head: head.node, to: to.node, deferred: to.pad == "" && len(to.kind.requested()) > 1}
	if !e.deferred {
		d.connect(head, to)
	}
	d.inlets = append(d.inlets, e)
	return len(d.inlets) - 1
}

func (d *design) addOutlet(from port) int {
	tail := d.helper("identity", from.node)
	d.connect(from, tail)
	d.outlets = append(d.outlets, outletSpec{from: from.node, tail: tail.node})
	return len(d.outlets) - 1
}

// alias is a member's name within GStreamer, where not every name of ours could be written.
func (d *design) alias(n *node) string { return "weft_" + strconv.Itoa(slices.Index(d.members, n)) }

var aliases = regexp.MustCompile(`weft_\d+`)

// restoreNames puts the members' own names into a text from GStreamer.
func (d *design) restoreNames(text string) string {
	return aliases.ReplaceAllStringFunc(text, func(alias string) string {
		if i, err := strconv.Atoi(strings.TrimPrefix(alias, "weft_")); err == nil && i < len(d.members) {
			return d.members[i].name
		}
		return alias
	})
}

func (d *design) find(built *C.GstElement, n *node) *C.GstElement {
	return C.weft_member(built, cText(d.alias(n)))
}

// summary names the kinds that the line wrote, without their properties, which may be secret.
func (d *design) summary() string {
	var kinds []string
	for _, n := range d.members {
		if n.Kind != "" {
			kinds = append(kinds, n.kind.name)
		}
	}
	return strings.Join(kinds, ", ")
}

// shared returns the one bin that all the ends of a design use.
func (d *design) shared() *bin {
	if d.bin == nil {
		d.bin = newBin(d)
	}
	return d.bin
}

// build makes a GstPipeline. GStreamer's parser does the linking, as it can wait for the pads of demuxers.
func (d *design) build() (*C.GstElement, error) {
	words := []string{"pipeline.("}
	for _, n := range d.members {
		words = append(words, n.kind.name, "name="+d.alias(n))
		text := n.property("caps")
		if n.kind.name == "capsfilter" && text != "" { // set before linking, as they decide which pads are linked
			caps, err := parseCaps(text)
			if err != nil {
				return nil, err
			}
			words = append(words, "caps="+strconv.Quote(takeText(C.gst_caps_to_string(caps))))
			C.gst_caps_unref(caps)
		}
	}
	var failure *C.GError
	text := strings.Join(slices.Concat(words, d.links, []string{")"}), " ")
	built := C.gst_parse_launch_full(cText(text), nil, C.GST_PARSE_FLAG_FATAL_ERRORS, &failure)
	if built == nil {
		return nil, errors.New(d.restoreNames(takeError(failure).Error()))
	}
	C.gst_object_ref_sink(C.gpointer(built))
	for _, n := range d.members {
		for _, p := range n.Properties {
			if p.Name == "name" {
				continue
			}
			if err := setProperty(d.find(built, n), p.Name, p.Value); err != nil {
				unref(built)
				return nil, &pipeline.Error{Element: n.name, Err: err}
			}
		}
	}
	return built, nil
}

// check builds the bin without opening anything, and learns what its ends take and give.
func (d *design) check() error {
	for _, n := range d.members {
		if n.inputs == nil && (n.kind.needsInput() || n.kind.is("Muxer")) {
			return fmt.Errorf(`nothing feeds %s; put a source, or a missing "!", before it`, n.name)
		}
	}
	built, err := d.build()
	if err != nil {
		return err
	}
	defer unref(built)
	for _, n := range d.members {
		if n.kind.records() {
			d.traits |= pipeline.Records
		}
		if n.kind.is("Decoder") {
			d.traits |= pipeline.Decodes
		}
		if C.weft_is_live(d.find(built, n)) != 0 {
			d.traits |= pipeline.Live
		}
	}
	for i, e := range d.inlets {
		media := mediaOf(C.gst_pad_query_caps(padOf(d.find(built, e.head), "sink"), nil))
		if e.deferred {
			media = templateMedia(e.to.kind.requested())
		}
		d.inlets[i].takes = weftCaps(media)
	}
	discovers := slices.ContainsFunc(d.members, func(n *node) bool { return len(n.kind.discovered()) > 0 })
	for i, e := range d.outlets {
		media := mediaOf(C.gst_pad_query_caps(padOf(d.find(built, e.tail), "src"), nil))
		if media == nil && discovers {
			media = slices.Concat(templateMedia(e.from.kind.discovered()), demuxed)
		}
		d.outlets[i].gives = weftCaps(media)
	}
	return nil
}
