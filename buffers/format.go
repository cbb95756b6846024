package buffers

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The media types of what is decoded.
const (
	RawVideo = "video/x-raw"
	RawAudio = "audio/x-raw" // in one plane; the fields "format" and "layout" of its caps say how
)

// The media types of what is not yet frames.
const (
	RTP       = "application/x-rtp"        // packets
	Bytes     = "application/octet-stream" // pieces of a file, cut anywhere
	WholeFile = "application/x-file"       // no bytes, only an attached File

	// These two are pieces too, of a stream that may have no start or end, as a camera's has not.
	MPEGTS    = "video/mpegts"
	Container = "application/x-container" // of any kind that a demuxer can tell by its bytes, such as FLV
)

// A Format says what a buffer holds. A zero field is unknown, or does not apply. Formats compare with ==.
type Format struct {
	Media         string // such as "video/x-raw" or "application/x-rtp"
	Pixels        PixelFormat
	Width, Height int // as stored, before Orientation
	Color         Color
	Orientation   Orientation
	Interlace     InterlaceMode
	FieldOrder    FieldOrder
	PixelAspect   Fraction // a stored pixel's width over its height, as it is shown; unknown is taken for square
	FrameRate     Fraction
	Rate          int // of sound: samples a second, in each channel
	Channels      int

	others string // the remaining fields of its caps, as text
}

// A Fraction is a ratio, or a rate such as 30000/1001 frames a second.
type Fraction struct{ Num, Den int }

// Period returns the time that n frames take at this rate, or zero if the rate is unknown.
func (f Fraction) Period(n int64) time.Duration {
	if f.Num <= 0 {
		return 0
	}
	return time.Duration(math.Round(float64(n) * float64(f.Den) / float64(f.Num) * float64(time.Second)))
}

func (f Fraction) String() string { return fmt.Sprintf("%d/%d", f.Num, f.Den) }

// UnmarshalText reads "25", "12.5" or "30000/1001".
func (f *Fraction) UnmarshalText(text []byte) error {
	above, below, _ := strings.Cut(string(text), "/")
	num, err1 := strconv.Atoi(above)
	den, err2 := strconv.Atoi(below)
	switch rate := newScalar(string(text)).number; {
	case rate == 0:
		*f = Fraction{} // so that an unknown rate compares equal however it was written
	case !(rate >= 1e-6 && rate <= math.MaxInt32):
		return errors.New("it must be a rate, such as 25 or 30000/1001")
	case err1 == nil && err2 == nil:
		*f = Fraction{num, den}
	case rate == math.Trunc(rate):
		*f = Fraction{int(rate), 1}
	default:
		*f = Fraction{int(math.Round(rate * decimalUnit)), decimalUnit}
	}
	return nil
}

// Upright returns the size of the frame once it is turned upright, in stored pixels.
func (f Format) Upright() (width, height int) {
	if f.Orientation.swapsAxes() {
		return f.Height, f.Width
	}
	return f.Width, f.Height
}

// UprightPixelAspect returns a pixel's width over its height once the frame is turned upright. Unknown is 1/1.
// A frame of 640x720 that is shown as 1280x720 has 2/1, or 1/2 if it is also turned on its side.
func (f Format) UprightPixelAspect() Fraction {
	switch {
	case f.PixelAspect.Num <= 0 || f.PixelAspect.Den <= 0:
		return Fraction{1, 1}
	case f.Orientation.swapsAxes():
		return Fraction{f.PixelAspect.Den, f.PixelAspect.Num}
	default:
		return f.PixelAspect
	}
}

// Field returns a field of the format's caps, such as "clock-rate", or "" if it has none.
// It parses text, so call it when the format changes, not for every buffer.
func (f Format) Field(name string) string {
	if value, ok := f.structure().fields[name]; ok {
		return value[0].low.text
	}
	return ""
}

// With returns the format with a field of its caps set, or removed if the value is "".
func (f Format) With(name, value string) Format {
	s := f.structure()
	if value == "" {
		delete(s.fields, name)
	} else {
		s.fields[name] = only(value)
	}
	return s.format()
}

// Caps returns the set that holds this format.
func (f Format) Caps() Caps { return Caps{[]structure{f.structure()}, true} }

func (f Format) String() string { return f.Caps().String() }

func (f Format) structure() structure {
	p := capsParser{rest: "any/other" + f.others}
	s := structure{f.Media, p.structure().fields}
	set := func(name string, known bool, value any) {
		if known {
			s.fields[name] = only(fmt.Sprint(value))
		}
	}
	set("format", f.Pixels != "", f.Pixels)
	set("width", f.Width != 0, f.Width)
	set("height", f.Height != 0, f.Height)
	set("colorimetry", f.Color != Color{}, f.Color)
	set("image-orientation", f.Orientation != Upright, f.Orientation)
	set("interlace-mode", f.Interlace != 0, f.Interlace)
	set("field-order", f.FieldOrder != 0, f.FieldOrder)
	set("pixel-aspect-ratio", f.PixelAspect.Num != 0, f.PixelAspect)
	set("framerate", f.FrameRate.Num != 0, f.FrameRate)
	set("rate", f.Rate != 0, f.Rate)
	set("channels", f.Channels != 0, f.Channels)
	return s
}

// format returns the first format of a structure, whose fields it consumes.
func (s structure) format() Format {
	f := Format{Media: s.media}
	for name, value := range s.fields {
		if known, _ := f.set(name, value[0].low); known {
			delete(s.fields, name)
		}
	}
	f.others = s.fieldText()
	return f
}

// set fills the struct field that stands for a field of caps, if there is one.
func (f *Format) set(name string, value scalar) (known bool, err error) {
	switch {
	case name == "width":
		f.Width, err = wholeNumber(value)
	case name == "height":
		f.Height, err = wholeNumber(value)
	case name == "rate":
		f.Rate, err = wholeNumber(value)
	case name == "channels":
		f.Channels, err = wholeNumber(value)
	case name == "framerate":
		err = f.FrameRate.UnmarshalText([]byte(value.text))
	case name == "colorimetry":
		f.Color, err = parseColor(value.text)
	case name == "image-orientation":
		f.Orientation, err = parseName[Orientation](value.text, orientationNames)
	case name == "interlace-mode":
		f.Interlace, err = parseName[InterlaceMode](value.text, interlaceNames)
	case name == "field-order":
		f.FieldOrder, err = parseName[FieldOrder](value.text, fieldOrderNames)
	case name == "pixel-aspect-ratio":
		f.PixelAspect, err = ratio(value)
	case name == "format" && f.Media == RawVideo:
		f.Pixels = parsePixelFormat(value.text)
	default:
		return false, nil
	}
	return true, err
}

// knownField checks a value of a field that Format knows, and gives a colour its one spelling.
func knownField(media, name string, value scalar) (scalar, error) {
	f := Format{Media: media}
	if _, err := f.set(name, value); err != nil || name != "colorimetry" {
		return value, err
	}
	return newScalar(f.Color.String()), nil
}

func wholeNumber(s scalar) (int, error) {
	if s.number != math.Trunc(s.number) || s.number < 1 || s.number > math.MaxInt32 {
		return 0, errors.New("it must be a whole number above 0")
	}
	return int(s.number), nil
}

func ratio(s scalar) (Fraction, error) {
	var f Fraction
	if err := f.UnmarshalText([]byte(s.text)); err != nil {
		return f, errors.New("it must be a ratio, such as 1/1 or 16/11")
	}
	return f, nil
}

// IsCodedVideo reports whether the format is video whose frames may depend on earlier ones, such as H.264.
func (f Format) IsCodedVideo() bool {
	return f.Media != RawVideo && strings.HasPrefix(f.Media, "video/") && !f.IsContainer()
}

// IsContainer reports whether the format is that of a stream from which a demuxer has yet to take the frames.
func (f Format) IsContainer() bool { return f.Media == Container || f.Media == MPEGTS }
