package gst

// #include "gstreamer.h"
import "C"

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

const orientationField = "image-orientation"

// fieldTypes holds the fields whose type GStreamer would guess wrongly, as Weft's caps have no types.
var fieldTypes = map[string]string{
	"channel-mask":       "bitmask",
	"chroma-format":      "string",
	"codec_data":         "buffer",
	"colorimetry":        "string",
	"config":             "string",
	"encoding-params":    "string",
	"level":              "string",
	"packetization-mode": "string",
	"pixel-aspect-ratio": "fraction",
	"profile":            "string",
	"profile-level-id":   "string",
	"seqnum-offset":      "uint",
	"ssrc":               "uint",
	"timestamp-offset":   "uint",
}

// fieldName matches ",name=". It also matches a quoted value whole, so that nothing inside one is taken for a name.
var fieldName = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,[\w-]+=`)

// capsText spells caps as GStreamer reads them.
func capsText(caps buffers.Caps) string {
	return fieldName.ReplaceAllStringFunc(caps.Without(orientationField).String(), func(field string) string {
		if kind := fieldTypes[strings.Trim(field, ",=")]; kind != "" {
			return field + "(" + kind + ")"
		}
		return field
	})
}

func parseCaps(text string) (*C.GstCaps, error) {
	if caps := C.gst_caps_from_string(cText(text)); caps != nil {
		return caps, nil
	}
	return nil, fmt.Errorf("GStreamer cannot read the caps %.200q", text)
}

// origin is attached to a buffer that left GStreamer, so that its caps return with their types and lists.
type origin struct {
	format buffers.Format
	caps   string
}

// capsFor returns the caps under which a buffer enters GStreamer, given the format that it is to have there.
func capsFor(b *buffers.Buffer, f buffers.Format) (*C.GstCaps, error) {
	if from, ok := buffers.Attached[origin](b); ok && f.Media != buffers.RawVideo && from.format == f {
		return parseCaps(from.caps)
	}
	text := capsText(f.Caps())
	if f.FrameRate.Num == 0 && f.Width > 0 {
		text += ",framerate=0/1"
	}
	return parseCaps(text)
}

// enteringFormat returns the format that a raw frame has within GStreamer, for which it is turned upright.
func enteringFormat(f buffers.Format) buffers.Format {
	if isYUV(f) {
		f.Color.Matrix = rawframe.Matrix(f) // an unknown one goes by the height, which may change
	} else {
		f.Color = hdrOnly(f.Color)
	}
	// Turned fields would not be rows, and encoders refuse fields that do not each have whole rows of colour.
	// bufferMaker deinterlaces such frames.
	if f.Interlace.HasFields() && (f.Orientation != buffers.Upright || f.Height%4 != 0) {
		f.Interlace, f.FieldOrder = 0, 0
	}
	if f.PixelAspect.Num != 0 {
		f.PixelAspect = f.UprightPixelAspect()
	}
	f.Width, f.Height = f.Upright()
	return f
}

// hdrOnly returns the part of a colour that matters to RGB and grey.
func hdrOnly(c buffers.Color) buffers.Color {
	if c.Transfer == 0 {
		return buffers.Color{}
	}
	return buffers.Color{FullRange: true, Transfer: c.Transfer, Primaries: c.Primaries}
}

func isYUV(f buffers.Format) bool {
	layout := picture.LayoutOf(string(f.Pixels))
	return layout != nil && layout.Model == picture.YUV
}

// formatOf returns the format of buffers that have these caps, or none.
func formatOf(caps *C.GstCaps) buffers.Format {
	if caps == nil {
		return buffers.Format{Media: buffers.Bytes}
	}
	s := C.gst_caps_get_structure(caps, 0)
	f := buffers.Format{Media: C.GoString(C.gst_structure_get_name(s))}
	for i := range C.gst_structure_n_fields(s) {
		field := C.gst_structure_nth_field_name(s, C.guint(i))
		name := C.GoString(field)
		value := takeText(C.weft_field(s, field))
		if name == "colorimetry" { // GStreamer has more names for them
			var c C.GstVideoColorimetry
			C.gst_video_colorimetry_from_string(&c, cText(value))
			value = fmt.Sprintf("%d:%d:%d:%d", c._range, c.matrix, c.transfer, c.primaries)
		}
		f = f.With(name, value)
	}
	if f.Media == buffers.RawVideo && !isYUV(f) {
		f.Color = hdrOnly(f.Color)
	}
	return f
}

// mediaOf returns the media types of caps, which it releases, or nil if they allow any.
func mediaOf(caps *C.GstCaps) (media []string) {
	defer C.gst_caps_unref(caps)
	for i := range C.gst_caps_get_size(caps) {
		structure := C.gst_caps_get_structure(caps, i)
		name := C.GoString(C.gst_structure_get_name(structure))
		if !slices.Contains(media, name) {
			media = append(media, name)
		}
	}
	return media
}

func templateMedia(templates []template) []string {
	if templates == nil {
		return nil
	}
	all := C.gst_caps_new_empty()
	for _, t := range templates {
		if caps, err := parseCaps(t.caps); err == nil {
			C.gst_caps_append(all, caps)
		}
	}
	return append([]string{}, mediaOf(all)...)
}

// weftCaps returns the formats of some media types, or of all if there are none. The finer points are left until
// data flows, since an element knows them only once it is open, and a converter can then mend them.
func weftCaps(media []string) (all buffers.Caps) {
	for _, name := range media {
		caps, err := buffers.ParseCaps(name)
		if name == buffers.RawVideo {
			caps = buffers.KnownVideo
		}
		switch {
		case err != nil: // some of GStreamer's types have no slash
		case all.IsAny():
			all = caps
		default:
			all = all.Union(caps)
		}
	}
	return all
}

// allows reports whether a pad can take, or give, any of the caps.
func allows(pad *C.GstPad, caps *C.GstCaps) bool {
	common := C.gst_pad_query_caps(pad, caps)
	defer C.gst_caps_unref(common)
	return C.gst_caps_is_empty(common) == 0
}
