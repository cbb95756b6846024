//go:build cgo

package libav

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

// A deviceChoice is what a decoding element's property device comes to. The zero value is software.
type deviceChoice struct {
	isAuto bool
	place  string // after "auto:"; empty for any
	named  *device
	// tried is for auto: what came of each device that it has tried. It also keeps them open from file to file.
	tried map[deviceName]opening
}

type opening struct {
	*device
	err error
}

// chooseDevice reads the property, and opens a device that it names.
func chooseDevice(text string) (deviceChoice, error) {
	if text == "" || text == "cpu" {
		return deviceChoice{}, nil
	}
	name, err := parseDeviceName(text)
	if err != nil {
		return deviceChoice{}, err
	}
	if name.kind == "auto" {
		return deviceChoice{isAuto: true, place: name.place, tried: map[deviceName]opening{}}, nil
	}
	var firstErr error
	for _, candidate := range name.candidates() {
		d, err := candidate.open()
		if err == nil {
			return deviceChoice{named: d}, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return deviceChoice{}, fmt.Errorf("cannot open the device %w", firstErr)
}

func parseDeviceName(text string) (deviceName, error) {
	kind, place, hasPlace := strings.Cut(text, ":")
	_, numberErr := strconv.ParseUint(place, 10, 8)
	takesPath := hasNode(kind) || kind == "auto"
	known := slices.Concat([]string{"cpu", "auto"}, deviceKinds)
	var problem string
	switch {
	case kind == "opencl":
		problem = `OpenCL decodes nothing; to put frames there, add "upload" after the decoder`
	case !slices.Contains(known, kind):
		problem = "it is no kind of decoder" + spelling.Hint(kind, known)
	case hasPlace && (kind == "cpu" || kind == "videotoolbox"):
		problem = kind + " takes nothing after it"
	case !hasPlace, numberErr == nil, takesPath && isPath(place):
		return deviceName{kind, place}, nil
	case takesPath:
		problem = "the colon must be followed by a number from 0, or a path such as /dev/dri/renderD128"
	default:
		problem = "the colon must be followed by a number from 0"
	}
	return deviceName{}, pipeline.Invalidf("device=%.80s: %s", text, problem)
}

func isPath(place string) bool { return strings.HasPrefix(place, "/") }

// names returns the devices to try, in order.
func (c deviceChoice) names() (names []deviceName) {
	if c.named != nil {
		return []deviceName{c.named.deviceName}
	}
	if !c.isAuto {
		return nil
	}
	for _, kind := range deviceKinds {
		if c.tries(kind) {
			names = append(names, deviceName{kind, c.place}.candidates()...)
		}
	}
	return names
}

// tries reports whether auto tries a kind of device.
func (c deviceChoice) tries(kind string) bool {
	switch {
	case kind == "qsv": // it decodes on a chip that VA-API has tried
		return false
	case isPath(c.place):
		return hasNode(kind)
	case kind == "vulkan": // it is slow to start, even where it finds no GPU
		return findRenderNodes() != nil
	default:
		return kind != "videotoolbox" || c.place == ""
	}
}

// open returns one of the devices in names.
func (c deviceChoice) open(name deviceName) (*device, error) {
	if c.named != nil {
		return c.named, nil
	}
	o, isKnown := c.tried[name]
	if !isKnown {
		o.device, o.err = name.open()
		c.tried[name] = o
	}
	return o.device, o.err
}

// giveUp keeps auto from trying a device that has failed again, for the stream's later files.
func (c deviceChoice) giveUp(name deviceName, failure error) { c.tried[name] = opening{err: failure} }
