//go:build cgo

package gst

import (
	"slices"
	"strings"

	"github.com/weft/weft/pipeline"
)

// GStreamer's registry gives a flip and a change of brightness the same class, so what an element does to the picture
// goes by these lists. One that is in none of them is taken to both hide and move things.
var (
	// These classes carry pictures, or have nothing to do with them.
	carrierClasses = strings.Fields(`Codec Encoder Decoder Parser Muxer Demuxer Source Sink Audio Network RTP Analyzer`)
	// These show all that they are given, where it was.
	preserving = strings.Fields(`alphacolor avdeinterlace bayer2rgb capsfilter clockoverlay clocksync concat
		cudadownload cudaupload deinterlace funnel glcolorconvert gldownload glupload identity imagefreeze
		input-selector ivtc multiqueue output-selector progressreport queue queue2 taginject tee
		timecodestamper timeoverlay typefind valve videoconvert videorate watchdog`)
	// These show all too, but at another size, and perhaps with borders.
	scaling = strings.Fields(`videoconvertscale videoscale`)
	// These change colours or paint over the picture, and move nothing.
	painting = strings.Fields(`agingtv alpha burn cairooverlay chromahold chromium coloreffects dilate dodge edgetv
		exclusion faceblur gamma gaussianblur gdkpixbufoverlay glcolorbalance gloverlay lcms
		qroverlay rsvgoverlay smooth solarize textoverlay videobalance videomedian zebrastripe`)
)

// effect returns what an element does to the picture, as traits.
func (k *kind) effect() pipeline.Traits {
	switch {
	case slices.Contains(painting, k.name):
		return pipeline.Alters
	case slices.Contains(scaling, k.name):
		return pipeline.Displaces
	case slices.Contains(preserving, k.name), k.is(carrierClasses...):
		return 0
	default:
		return pipeline.Alters | pipeline.Displaces
	}
}

// effect returns what the members together do to the picture, and the names of those that do it.
func (d *design) effect() (traits pipeline.Traits, culprit string) {
	var names []string
	for _, n := range d.members {
		if effect := n.kind.effect(); effect != 0 {
			traits |= effect
			names = append(names, n.name)
		}
	}
	if traits&pipeline.Alters == 0 {
		traits |= pipeline.HidesNothing
	}
	return traits, strings.Join(names, " and ")
}
