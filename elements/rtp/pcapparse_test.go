package rtp_test

import (
	"encoding/binary"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// ethernet is a header with a VLAN tag.
var ethernet = slices.Clip(append(make([]byte, 12), 0x81, 0, 0, 5, 8, 0))

func udpTo(port byte, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0, 7, 0, port}, uint32(8+len(payload))<<16), payload...)
}

// overIPv4 and overIPv6 send from port 7 of the loopback address.
func overIPv4(port byte, payload []byte) []byte {
	return append(fromHex("4500000000004000401100007f0000017f000002"), udpTo(port, payload)...)
}

func overIPv6(port byte, payload []byte) []byte {
	return overIPv6After(0, "1100000000000000", port, payload) // a hop-by-hop header
}

func overIPv6After(firstHeader byte, extensions string, port byte, payload []byte) []byte {
	address, body := netip.IPv6Loopback().AsSlice(), append(fromHex(extensions), udpTo(port, payload)...)
	header := binary.BigEndian.AppendUint16(fromHex("60000000"), uint16(len(body)))
	return slices.Concat(header, []byte{firstHeader, 64}, address, address, body)
}

func numbers(order binary.AppendByteOrder, values ...int) (data []byte) {
	for _, value := range values {
		data = order.AppendUint32(data, uint32(value))
	}
	return data
}

func version(order binary.AppendByteOrder, major, minor uint16) []byte {
	return order.AppendUint16(order.AppendUint16(nil, major), minor)
}

// pcapOf and pcapngOf write packets that came 40 ms apart.
func pcapOf(order binary.AppendByteOrder, link int, packets ...[]byte) []byte {
	file := slices.Concat(numbers(order, 0xa1b2c3d4), version(order, 2, 4), numbers(order, 0, 0, 65535, link))
	for i, p := range packets {
		file = slices.Concat(file, numbers(order, 1000+i/25, i%25*40_000, len(p), len(p)), p)
	}
	return file
}

func pcapngOf(order binary.AppendByteOrder, link int, packets ...[]byte) []byte {
	block := func(kind int, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		body = append(body, make([]byte, -len(body)&3)...)
		return slices.Concat(numbers(order, kind, len(body)+12), body, numbers(order, len(body)+12))
	}
	milliseconds := append(order.AppendUint16(order.AppendUint16(nil, 9), 1), 3)
	section := block(0x0a0d0d0a, numbers(order, 0x1a2b3c4d), version(order, 1, 0), numbers(order, -1, -1))
	file := slices.Concat(section, block(5, milliseconds),
		block(1, order.AppendUint16(nil, uint16(link)), make([]byte, 6), milliseconds))
	for i, p := range packets {
		file = append(file, block(6, numbers(order, 0, 1, i*40, len(p), len(p)), p)...)
	}
	return file
}

func TestPcapParseReadsEveryLayout(t *testing.T) {
	headers := map[int][]byte{
		0: {2, 0, 0, 0}, 108: {0, 0, 0, 2}, 1: ethernet, 101: nil, 228: nil, 229: nil,
		113: fromHex("00000301001000000000000000000800"), // from an IPv6 tunnel, whose addresses have 16 bytes
		276: append([]byte{0x86, 0xdd}, make([]byte, 18)...),
	}
	for link, header := range headers {
		for _, write := range []func(binary.AppendByteOrder, int, ...[]byte) []byte{pcapOf, pcapngOf} {
			for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
				file := write(
					order,
					link,
					slices.Concat(header, overIPv4(9, []byte("one")), []byte("padding")),
					[]byte("junk"),
					slices.Concat(header, overIPv6(9, []byte("two"))),
				)
				r := run(t, play(chunkCaps, slices.Collect(slices.Chunk(file, 7))), &rtp.PcapParse{})
				sameData(t, r.data(), [][]byte{[]byte("one"), []byte("two")})
				sameTimes(t, "PTS", each(r, ptsOf), periods(0, 2))
			}
		}
	}
}

func TestPcapParseReadsSectionsThatDiffer(t *testing.T) {
	packet := overIPv4(9, []byte("four"))
	file := slices.Concat(
		pcapngOf(binary.BigEndian, 1, append(ethernet, overIPv4(9, []byte("one"))...)),
		pcapngOf(binary.LittleEndian, 101, overIPv6(9, []byte("two"))),
		numbers(binary.LittleEndian, 3, 48, len(packet)), packet, numbers(binary.LittleEndian, 48), // a simple block
	)
	r := run(t, play(chunkCaps, file), &rtp.PcapParse{})
	equal(t, "packets", string(slices.Concat(r.data()...)), "onetwofour")
}

func TestPcapngVersions(t *testing.T) {
	first := pcapngOf(binary.LittleEndian, 101, overIPv4(9, []byte("a")))
	first[14] = 2 // 1.2
	second := slices.Clone(first)
	second[12] = 2 // 2.2
	r := try(t, play(chunkCaps, first, second), &rtp.PcapParse{})
	sameData(t, r.data(), [][]byte{[]byte("a")})
	failsWith(t, r.err, "later version of pcapng")
}

func TestPcapParseSkipsIPv6ExtensionHeaders(t *testing.T) {
	const routing, fragment, tcp = 43, 44, 6
	file := pcapOf(binary.LittleEndian, 101,
		overIPv6After(17, "", 9, []byte("a")),
		overIPv6After(routing, "3c00000000000000"+"1100000000000000", 9, []byte("b")),
		overIPv6After(fragment, "1100000000000001", 9, []byte("c")),
		overIPv6After(fragment, "1100000800000001", 9, []byte("a later fragment")),
		overIPv6After(tcp, "1100000000000000", 9, []byte("not UDP")),
	)
	r := run(t, play(chunkCaps, file), &rtp.PcapParse{})
	equal(t, "packets", string(slices.Concat(r.data()...)), "abc")
}

func TestADamagedLengthInACaptureTakesLittleMemory(t *testing.T) {
	const huge = 1<<31 - 4
	order := binary.LittleEndian
	for _, file := range [][]byte{
		append(pcapOf(order, 101), numbers(order, 0, 0, huge, huge)...),
		append(pcapngOf(order, 101), numbers(order, 6, huge, 0)...),
		append(pcapngOf(order, 101), numbers(order, 6, 32, 0, 0, 0, huge, huge, 32)...),
		append(pcapngOf(order, 101), numbers(order, 3, 16, huge, 16)...),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		failsWith(t, try(t, play(chunkCaps, file), &rtp.PcapParse{}).err, "the capture is damaged")
		runtime.ReadMemStats(&after)
		equal(t, "it allocated under 64 MiB", after.TotalAlloc-before.TotalAlloc < 64<<20, true)
	}
}

func TestPcapParseFilters(t *testing.T) {
	file := pcapOf(
		binary.LittleEndian,
		101,
		overIPv4(1, []byte("a")),
		overIPv4(2, []byte("b")),
		overIPv6(2, []byte("c")),
		overIPv4(3, []byte("cut"))[:29],
	)
	for want, e := range map[string]*rtp.PcapParse{
		"abc": {SrcPort: 7},
		"bc":  {DstPort: 2},
		"c":   {SrcIP: netip.IPv6Loopback()},
		"ab":  {DstIP: netip.MustParseAddr("127.0.0.2")},
		"":    {SrcPort: 8},
	} {
		r := run(t, play(chunkCaps, file), e)
		equal(t, "packets", string(slices.Concat(r.data()...)), want)
		equal(t, "it says that none passed", strings.Contains(r.log, "dst-port"), want == "")
		equal(t, "it says that one was cut", strings.Contains(r.log, "cut short"), strings.HasPrefix(want, "a"))
	}
}

func TestPcapParseRefuses(t *testing.T) {
	order, packet := binary.LittleEndian, overIPv4(1, []byte("a"))
	file := pcapOf(order, 101, packet, packet)
	for want, data := range map[string][]byte{
		"not a pcap":     []byte("some text, of no great length"),
		"truncated":      file[:len(file)-1],
		"a record claim": append(pcapOf(order, 101), numbers(order, 0, 0, 1<<31, 0)...),
		"link type 105":  pcapOf(order, 105, packet),
		"not described":  append(pcapngOf(order, 101), numbers(order, 6, 32, 1, 0, 0, 0, 0, 32)...),
	} {
		failsWith(t, try(t, play(chunkCaps, data), &rtp.PcapParse{}).err, want)
	}
}

func TestACaptureWaitsByItsOwnTimes(t *testing.T) {
	packets, _ := newCamera(1, 0, 0).film(4)
	for late, lost := range map[int]int64{2: 0, 5: 1} {
		var sent [][]byte
		for _, p := range slices.Insert(without(packets, 4), 4+late, packets[4]) {
			sent = append(sent, overIPv4(9, p))
		}
		source := play(chunkCaps)
		for piece := range slices.Chunk(pcapOf(binary.LittleEndian, 101, sent...), 50) {
			source.steps = append(source.steps, piece, time.Second) // a slow disk
		}
		equal(t, "lost", run(t, source, &rtp.PcapParse{}, &rtp.H264Depay{}).stats.PacketsLost, lost)
	}
}

func TestPcapParseInALine(t *testing.T) {
	in, out := save(
		t,
		"in.pcap",
		pcapOf(binary.LittleEndian, 101, overIPv4(1, []byte("a")), overIPv4(2, []byte("b")), overIPv6(2, []byte("c"))),
	), save(
		t,
		"out",
	)
	equal(
		t,
		"running",
		runLine(
			t,
			"filesrc location="+pipeline.Quote(
				in,
			)+" ! pcapparse src-ip=127.0.0.1 dst-port=2 caps=video/mpegts ! filesink location="+pipeline.Quote(
				out,
			),
		),
		nil,
	)
	got, _ := os.ReadFile(out)
	equal(t, "packets", string(got), "b")
}

func TestATruncatedCaptureGivesWhatItHolds(t *testing.T) {
	packets, frames := newCamera(1, 0, 0).film(1)
	file := pcapOf(binary.LittleEndian, 101, overIPv4(9, packets[0]), overIPv4(9, packets[1]), overIPv4(9, packets[2]))
	r := try(t, play(chunkCaps, append(file, 1, 2, 3)), &rtp.PcapParse{}, &rtp.H264Depay{})
	sameData(t, r.data(), frames)
	failsWith(t, r.err, "truncated")
}
