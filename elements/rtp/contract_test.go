package rtp_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestElementsKeepTheContract(t *testing.T) {
	packets, frames := newCamera(1, 0, 0).film(6)
	inputs := func(caps string, pieces [][]byte) (all []*buffers.Buffer) {
		for _, piece := range pieces {
			all = append(all, buffers.FromBytes(formatOf(caps), piece))
		}
		return all
	}
	lossy, chunks := inputs(rtpCaps, without(packets, 7)), slices.Collect(slices.Chunk(slices.Concat(frames...), 50))
	_, port := socket(t)

	pipelinetest.Check(t, func() pipeline.Element { return &rtp.UDPSrc{Address: loopback, Port: new(0)} })
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.UDPSink{Host: loopback, Port: port} }, lossy...)
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.JitterBuffer{} }, lossy...)
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.H264Depay{} }, lossy...)
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.H264Parse{} }, inputs(frameCaps, frames)...)
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.H264Parse{} }, inputs(chunkCaps, chunks)...)
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.H264Pay{} }, inputs(frameCaps, frames)...)
	pipelinetest.Check(t, func() pipeline.Element { return &rtp.Depay{} }, lossy...)
	pipelinetest.Check(
		t,
		func() pipeline.Element { return &rtp.H265Parse{} },
		inputs(chunkCaps, [][]byte{annexB(dialects["H265"].units(0)...)})...)
	pipelinetest.Check(
		t,
		func() pipeline.Element { return &rtp.PcapParse{} },
		inputs(chunkCaps, [][]byte{pcapOf(binary.LittleEndian, 101, overIPv4(9, packets[0]))})...)
	for encoding, s := range samples {
		pipelinetest.Check(t, s.element, inputs(s.caps(encoding), newCamera(1, 0, 0).frame(s.payloads...))...)
	}
}
