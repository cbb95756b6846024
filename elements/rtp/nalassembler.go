package rtp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nal"
	"github.com/weft/weft/pipeline"
)

// A nalAssembler joins the payloads of H.264 (RFC 6184) or H.265 (RFC 7798) that come in decoding order.
//
// pion's depacketizers do not serve. After a loss they pass the remaining fragments on as a unit, they have no bound on
// a frame's size, and they drop the parameter sets of an aggregate whose last unit is faulty.
type nalAssembler struct {
	parameterSets
	format  buffers.Format
	missing missingSets
	// Some cameras announce H.264's interleaved mode and do not use it, so only its packets are refused.
	mayInterleave, interleaves bool
	frameSoFar
}

func newNALAssembler(h *pipeline.Host, s *syntax) *nalAssembler {
	parserWarns := len(pipeline.Downstream[interface{ warnsOfMissingSets() }](h)) > 0
	return &nalAssembler{
		parameterSets: parameterSets{syntax: s},
		format:        s.frames().Fixate(buffers.Format{}),
		missing:       missingSets{host: h, syntax: s, said: parserWarns},
	}
}

var errInterleaved = errors.New("the packets are interleaved, which is not supported; " +
	"have the sender keep to decoding order")

// spropFields of RTP caps hold parameter sets. Those of both codecs are read, since cameras mix them up.
var spropFields = []string{"sprop-parameter-sets", "sprop-vps", "sprop-sps", "sprop-pps"}

// The flags in the byte that follows the header of a fragment.
const startBit, endBit = 0x80, 0x40

type frameSoFar struct {
	data     []byte // whole units, and then the fragments so far of another
	whole    int    // the length of the whole units
	hasSlice bool
	gapped   bool // something was lost
	cut      bool // a slice was lost, or may have been, once the picture had begun
}

func (a *nalAssembler) configure(packets buffers.Format) error {
	if numberField(packets, "sprop-max-don-diff", 0) > 0 {
		return errInterleaved
	}
	a.mayInterleave = packets.Field("packetization-mode") == "2"
	var units []byte
	for _, field := range spropFields {
		for text := range strings.SplitSeq(packets.Field(field), ",") {
			unit, err := base64.RawStdEncoding.DecodeString(strings.Trim(text, "= "))
			if err != nil {
				return fmt.Errorf("%s in the caps must be base64, with commas between the sets: %w", field, err)
			}
			units = appendUnit(units, unit)
		}
	}
	_, err := a.read(units)
	return err
}

func (a *nalAssembler) add(payload []byte) bool {
	payload = bytes.TrimPrefix(bytes.TrimPrefix(payload, startCode), shortStartCode) // some cameras leave it on
	r := a.roleOf(payload)
	switch r {
	case roleFragment:
		return a.addFragment(payload)
	case roleIgnored:
		return true
	case roleUnusable:
		a.interleaves = a.mayInterleave && len(payload) > a.headerSize
	}
	a.interruptFragments()
	defer a.endUnit()
	if r < roleAggregate {
		a.data = appendUnit(a.data, payload)
		return true
	}
	return r == roleAggregate && a.addAggregate(payload[a.headerSize:])
}

// resumes knows the start of any slice but a picture's first.
func (a *nalAssembler) resumes(payload []byte) bool {
	switch r, n := a.roleOf(payload), a.headerSize; {
	case r == roleFragment && len(payload) > n+1 && payload[n]&startBit != 0:
		payload = append(a.fragmented(payload), payload[n+1])
	case r == roleAggregate && len(payload) > n+2:
		payload = payload[n+2:]
	}
	return a.isSlice(payload) && !a.startsPicture(payload)
}

// addAggregate takes units that each come after their length.
// Some senders cut the last slice short. It is kept, since a decoder can still use its start.
func (a *nalAssembler) addAggregate(units []byte) bool {
	const lengthSize = 2
	for len(units) > lengthSize {
		unit, rest, err := nal.Cut(units, lengthSize)
		if err != nil {
			if a.isSlice(unit) {
				a.data = appendUnit(a.data, unit)
			}
			return false
		}
		a.data, units = appendUnit(a.data, unit), rest
	}
	return true
}

func (a *nalAssembler) addFragment(payload []byte) bool {
	if len(payload) <= a.headerSize {
		return false
	}
	header := payload[a.headerSize]
	if header&startBit != 0 {
		a.interruptFragments()
		a.data = appendUnit(a.data, a.fragmented(payload))
	} else if !a.inFragments() {
		return false
	}
	a.data = append(a.data, payload[a.headerSize+1:]...)
	if header&endBit != 0 {
		a.endUnit()
	}
	return true
}

func (a *nalAssembler) endUnit() {
	for unit := range nal.Split(a.data[a.whole:]) {
		a.hasSlice = a.hasSlice || a.isSlice(unit)
	}
	a.whole = len(a.data)
}

func (a *nalAssembler) inFragments() bool { return a.whole < len(a.data) }

func (a *nalAssembler) interruptFragments() {
	if a.inFragments() {
		a.interrupt()
	}
}

func (a *nalAssembler) interrupt() {
	a.cut = a.cut || a.hasSlice || a.inFragments() && a.isSlice(a.data[a.whole+len(startCode):])
	a.data, a.gapped = a.data[:a.whole], true
}

func (a *nalAssembler) size() int { return len(a.data) }

func (a *nalAssembler) discard() { a.frameSoFar = frameSoFar{gapped: true, cut: true} }

func (a *nalAssembler) mayEnd() bool { return a.hasSlice && !a.inFragments() }

func (a *nalAssembler) take() (*buffers.Buffer, error) {
	if a.interleaves {
		return nil, errInterleaved
	}
	a.interruptFragments()
	if !a.hasSlice && !a.gapped { // parameter sets with a timestamp of their own go with the next picture
		return nil, nil
	}
	au, err := a.read(slices.Clone(a.data))
	cut := a.cut
	a.frameSoFar = frameSoFar{data: a.data[:0]}
	if err != nil || au.slice == nil && !cut {
		return nil, err
	} else if au.slice == nil {
		return buffers.FromBytes(a.format, nil), nil
	}
	a.missing.note(a.known())
	b := buffers.FromBytes(a.format, a.inBand(au, au.key))
	if au.key {
		b.Flags |= buffers.KeyFrame
	}
	if cut || au.key && !a.startsPicture(au.slice) {
		b.Flags |= buffers.Damaged
	}
	return b, nil
}
