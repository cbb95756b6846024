package gst

// #include "gstreamer.h"
import "C"

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

// A kind is what GStreamer's registry says of a type of element.
type kind struct {
	name, summary  string
	classes        []string // such as Codec, Encoder and Video
	sinks, sources []template
}

// A template describes pads that an element has, or can have.
type template struct {
	name, caps string
	presence   C.GstPadPresence
}

func kindNamed(name string) (*kind, error) {
	if err := start(); err != nil {
		return nil, err
	}
	factory := C.gst_element_factory_find(cText(name))
	if factory == nil {
		return nil, missing(name)
	}
	defer C.g_object_unref(C.gpointer(factory))
	about := func(key string) string { return C.GoString(C.gst_element_factory_get_metadata(factory, cText(key))) }
	k := &kind{name: name, summary: about("description"), classes: strings.Split(about("klass"), "/")}
	for item := C.gst_element_factory_get_static_pad_templates(factory); item != nil; item = item.next {
		pad := (*C.GstStaticPadTemplate)(item.data)
		t := template{C.GoString(pad.name_template), C.GoString(pad.static_caps.string), pad.presence}
		if pad.direction == C.GST_PAD_SINK {
			k.sinks = append(k.sinks, t)
		} else {
			k.sources = append(k.sources, t)
		}
	}
	return k, nil
}

// missing explains a name that GStreamer does not know: a package to install, or a slip.
func missing(name string) error {
	if debian := packageOf(name); debian != "" {
		const text = "GStreamer's element %s is not installed, or found no device to use; " +
			"on Debian and Ubuntu, install %s"
		return fmt.Errorf(text, name, debian)
	}
	var names []string
	for _, k := range pipeline.Kinds() {
		names = append(names, k.Name)
	}
	features := C.gst_registry_get_feature_list(C.gst_registry_get(), C.gst_element_factory_get_type())
	defer C.gst_plugin_feature_list_free(features)
	for item := features; item != nil; item = item.next {
		names = append(names, C.GoString((*C.GstObject)(item.data).name))
	}
	if nearest := spelling.Nearest(name, names); nearest != "" {
		return fmt.Errorf("unknown element %q; did you mean %q?", name, nearest)
	}
	const text = "unknown element %.80q; if it is GStreamer's, look in gstreamer1.0-plugins-good, -bad and -ugly"
	return fmt.Errorf(text, name)
}

func (k *kind) is(classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return slices.Contains(k.classes, class) })
}

func (k *kind) records() bool { return k.is("Muxer") || k.is("Sink") && k.is("File", "Network") }

func withPresence(all []template, presence C.GstPadPresence) []template {
	return slices.DeleteFunc(slices.Clone(all), func(t template) bool { return t.presence != presence })
}

// requested returns the kinds of input that the element makes when asked, as a muxer does.
func (k *kind) requested() []template { return withPresence(k.sinks, C.GST_PAD_REQUEST) }

// needsInput and needsOutput report whether the element always has such a pad.
func (k *kind) needsInput() bool { return len(withPresence(k.sinks, C.GST_PAD_ALWAYS)) > 0 }

func (k *kind) needsOutput() bool { return len(withPresence(k.sources, C.GST_PAD_ALWAYS)) > 0 }

// discovered returns the kinds of output that appear once the element has seen its input, as a demuxer's do.
func (k *kind) discovered() []template { return withPresence(k.sources, C.GST_PAD_SOMETIMES) }

// Describe implements [pipeline.Framework].
func (framework) Describe(name string) (d pipeline.ForeignKind, err error) {
	k, err := kindNamed(strings.TrimPrefix(name, launch.ForeignPrefix))
	if err != nil {
		return d, err
	}
	element := C.gst_element_factory_make(cText(k.name), nil)
	if element == nil {
		return d, fmt.Errorf("GStreamer cannot load %s", k.name)
	}
	defer unref(element)
	C.gst_object_ref_sink(C.gpointer(element))
	return pipeline.ForeignKind{
		Name:       k.name,
		Summary:    k.summary,
		Takes:      templateMedia(k.sinks),
		Gives:      templateMedia(k.sources),
		Properties: propertiesOf(element),
	}, nil
}
