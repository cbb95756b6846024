package gst

// #include "gstreamer.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

func settable(p *C.GParamSpec) bool {
	return p.flags&C.G_PARAM_WRITABLE != 0 && p.flags&C.G_PARAM_CONSTRUCT_ONLY == 0
}

func setProperty(element *C.GstElement, name, value string) error {
	var owner *C.GObject
	p := C.weft_find_property(element, cText(name), &owner)
	if p == nil {
		var names []string
		for _, known := range propertiesOf(element) {
			names = append(names, known.Name)
		}
		return fmt.Errorf("unknown property %.80q%s", name, spelling.Hint(name, names))
	}
	defer unref(owner)
	if !settable(p) {
		return fmt.Errorf("the property %s cannot be set", name)
	}
	converted, err := inOwnUnit(p, value)
	if err != nil {
		return fmt.Errorf("%s=%.80q: %w", name, value, err)
	}
	if C.weft_set_property(owner, p, cText(converted)) == 0 {
		return fmt.Errorf("%s=%.80q: it must be %s", name, value, takeText(C.weft_property_values(p)))
	}
	return nil
}

// propertiesOf returns those that a line can set.
func propertiesOf(element *C.GstElement) (all []pipeline.ForeignProperty) {
	var count C.guint
	list := C.weft_list_properties(element, &count)
	defer C.g_free(C.gpointer(list))
	for _, p := range unsafe.Slice(list, count) {
		if name := C.GoString(p.name); settable(p) && name != "name" && name != "parent" {
			all = append(all, pipeline.ForeignProperty{
				Name:   name,
				Doc:    C.GoString(C.g_param_spec_get_blurb(p)),
				Values: takeText(C.weft_property_values(p)),
			})
		}
	}
	return all
}
