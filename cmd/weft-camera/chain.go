package main

import (
	"encoding/json"
	"errors"
	"log"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// This file has a camera's pipeline. At its longest, that is:
//
//	source ! decodebin ! wholeStart ! redact ! x264enc ! decodebin ! wholeStart ! videorate
//	  ! motiongate ! preprocess ! infer ! nms ! track ! zones ! arrivals ! clipsink ! recorder ! websink

// The names of the elements whose properties change while they run.
const zonesName, clipsName = "zones", "clips"

const preRoll, postRoll = 2 * time.Second, 5 * time.Second

// encoder makes H.264 that browsers play, of frames of any size and format. A key frame comes every 30, so that a clip
// does not begin long before its event, and the bit rate follows the picture, so that the decoder can sleep.
const encoder = "videoscale ! videoconvert ! video/x-raw,format=I420,width=[2,8192,2],height=[2,8192,2] ! " +
	"x264enc tune=zerolatency speed-preset=superfast key-int-max=30 pass=qual quantizer=25 bitrate=8000"

// hasEncoder starts GStreamer, so it is asked only for a camera that needs one.
var hasEncoder = sync.OnceValue(func() bool {
	_, err := pipeline.RegisteredFramework().Describe("x264enc")
	return err == nil
})

// A plan is those of a camera's settings that cannot change while its pipeline runs.
type plan struct {
	connection store.Connection
	masks      string // as JSON, or "" for none
	classes    []string
	maxRate    int
	sleep      store.Sleep
	encodes    bool
}

func (a *app) planOf(c store.Camera) plan {
	return plan{c.Connection, masksOf(c), a.soughtBy(c), c.MaxRate, c.Sleep, c.Encode}
}

// fallbacks are what a camera's pipeline has turned out to need, by failing without them.
type fallbacks struct {
	encodes bool // as its video is neither H.264 nor H.265
	// forgetsVisits does without the file in which zones keeps who is inside, if that cannot be opened.
	forgetsVisits bool
}

// fallBack reports whether there is a new fallback for a pipeline's error.
func (c *camera) fallBack(f *fallbacks, err error) bool {
	switch {
	case !f.encodes && errors.Is(err, output.ErrNotRecordable):
		f.encodes = true
	case !f.forgetsVisits && isOfZones(err):
		f.forgetsVisits = true
		const text = "%s: who is in its zones is forgotten in an outage, for now: %v"
		log.Printf(text, c.settings().Name, withoutElement(err))
	default:
		return false
	}
	return true
}

// isOfZones reports whether an error is that element's. Its shapes have been checked, so the cause is its file.
func isOfZones(err error) bool {
	failure, ok := errors.AsType[*pipeline.Error](err)
	return ok && failure.Element == zonesName
}

func (c *camera) visitsFile() string {
	return filepath.Join(c.app.store.CameraFolder(c.id), "visits.state")
}

// chain returns the camera's elements.
func (c *camera) chain(saved store.Camera, found fallbacks) (pipeline.Chain, error) {
	p := c.app.planOf(saved)
	chain, err := picturesOf(c.id, p)
	if err != nil {
		return nil, err
	}
	// Clips are cut from the video that was last decoded. So where the camera's own will not do, it is encoded anew.
	needsEncoder := found.encodes || p.encodes || p.masks != "" || !source(saved.Source).isCoded()
	hasClips := !needsEncoder || hasEncoder()
	if needsEncoder && hasClips {
		chain = append(chain, &gst.Filter{Line: encoder}, &libav.DecodeBin{}, &wholeStart{})
	}
	if p.maxRate > 0 {
		chain = append(chain, &core.VideoRate{MaxRate: buffers.Fraction{Num: p.maxRate, Den: 1}})
	}
	switch p.sleep {
	case store.SleepPrompt:
		chain = append(chain, &vision.MotionGate{Sleep: true, Wake: "sizes"})
	case store.SleepDeep:
		chain = append(chain, &vision.MotionGate{Sleep: true})
	}
	zones := &vision.Zones{Config: c.app.shapesOf(saved)}
	if !found.forgetsVisits { // so that a car which is parked through a restart or an outage does not enter twice
		zones.State = c.visitsFile()
	}
	chain = append(chain,
		&vision.Preprocess{},
		&vision.Infer{Model: c.app.model},
		&vision.NMS{Classes: p.classes},
		&vision.Track{},
		pipeline.Named(zonesName, zones),
		newArrivals(p.classes),
	)
	if hasClips {
		chain = append(chain, pipeline.Named(clipsName, &output.ClipSink{
			Location: filepath.Join(c.app.store.ClipFolder(c.id), "{time}.mp4"),
			On:       store.ListedTypes(),
			PreRoll:  preRoll,
			PostRoll: postRoll,
			MaxBytes: c.app.settings().ClipBytes,
		}))
	}
	return append(chain, newRecorder(c, hasClips), &output.WebSink{View: &c.app.view}), nil
}

// picturesOf returns the elements that give a camera's raw frames, with its masks blacked out.
func picturesOf(name string, p plan) (pipeline.Chain, error) {
	chain, err := framesOf(name, p.connection)
	chain = append(chain, &wholeStart{})
	if p.masks != "" {
		chain = append(chain, &vision.Redact{Masks: p.masks})
	}
	return chain, err
}

// masksOf returns the property masks of the element redact, or "" if the camera has none.
func masksOf(c store.Camera) string {
	masks := c.ShapesOf(store.Mask)
	if len(masks) == 0 {
		return ""
	}
	return jsonOf(zoneConfigOf(masks, asZonesCountsIt))
}

// shapesOf returns the property config of the element zones. It leaves out what that would refuse.
func (a *app) shapesOf(c store.Camera) string {
	isFaulty := func(s store.Shape) bool { return a.faultOf(c, s) != nil }
	return jsonOf(zoneConfigOf(slices.DeleteFunc(c.ShapesOf(store.Zone, store.Line), isFaulty), asZonesCountsIt))
}

func jsonOf(config vision.ZoneConfig) string {
	text, _ := json.Marshal(config) // its numbers came from JSON
	return string(text)
}

func zoneConfigOf(shapes []store.Shape, convert func(store.Shape) vision.Shape) (config vision.ZoneConfig) {
	for _, s := range shapes {
		if s.Kind == store.Line {
			config.Lines = append(config.Lines, convert(s))
		} else {
			config.Zones = append(config.Zones, convert(s))
		}
	}
	return config
}

// asZonesCountsIt names a shape by its id, and its directions by their sides. So renaming ends nobody's visit.
func asZonesCountsIt(s store.Shape) vision.Shape {
	return vision.Shape{
		Name: s.ID, Points: s.Points, Classes: s.Classes,
		OneWay: s.OneWay, MaxDwell: s.MaxDwell, MaxInside: s.MaxInside,
	}
}
