package rtp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	// Any record states its length, and any file its byte order, within smallestRecord bytes.
	smallestRecord = 12
	// largestRecord is far above any packet. It bounds the memory that a damaged length can take.
	largestRecord  = 16 << 20
	mostInterfaces = 1 << 16
)

// A pcap file is a header that starts with one of the magic numbers, and then packets that each have a header.
const (
	microsecondMagic     = 0xa1b2c3d4
	nanosecondMagic      = 0xa1b23c4d
	pcapFileHeaderSize   = 24
	pcapPacketHeaderSize = 16
)

// A pcapng file is a series of blocks, each of which starts with its type and its length.
const (
	sectionBlock        = 0x0a0d0d0a
	interfaceBlock      = 1
	simplePacketBlock   = 3
	enhancedPacketBlock = 6
	byteOrderMagic      = 0x1a2b3c4d // follows the length of a section block
	minorVersionAt      = 14         // in a section block
)

var (
	errNotCapture = errors.New(`this is not a pcap or pcapng capture; give a video file to "decodebin", ` +
		"and unpack a compressed capture first")
	errBadBlock = errors.New("the capture is damaged: a block does not fit its length, " +
		"or names an interface that is not described")
)

// A captureReader finds the packets in a pcap or pcapng file that arrives in pieces, which may be cut anywhere.
//
// pcapgo does the parsing. But it pulls from an [io.Reader], and cannot resume if that runs dry in the middle of a
// record: a file header, a pcap packet or a pcapng block. So the captureReader looks at the length of the next record,
// waits until all of it has come, and then lets pcapgo read that record and no more.
type captureReader struct {
	pending []byte
	order   binary.ByteOrder // nil until the start of the file has been seen
	isNg    bool

	record bytes.Reader // what pcapgo reads from
	pcap   *pcapgo.Reader
	pcapng *pcapgo.NgReader
}

// A capturedPacket is one packet as it was on the wire. Its data is valid until the next packet is read.
type capturedPacket struct {
	link layers.LinkType
	time time.Time
	data []byte
}

// next returns nil once it needs more of the file.
func (c *captureReader) next() (*capturedPacket, error) {
	for len(c.pending) >= smallestRecord {
		c.detectFormat()
		if c.order == nil {
			return nil, errNotCapture
		}
		size := c.recordSize()
		if size < smallestRecord || size > largestRecord {
			return nil, fmt.Errorf("the capture is damaged: a record claims %d bytes, and must have from %d to %d",
				size, smallestRecord, largestRecord)
		}
		if int(size) > len(c.pending) {
			break
		}
		record := c.pending[:size]
		c.pending = c.pending[size:]
		if packet, err := c.parse(record); packet != nil || err != nil {
			return packet, err
		}
	}
	return nil, nil
}

// end says what is wrong with a file that ends here.
func (c *captureReader) end() error {
	if c.pcap == nil && !c.isNg {
		return errNotCapture
	}
	if len(c.pending) > 0 {
		return errors.New("the capture is truncated: it ends in the middle of a packet")
	}
	return nil
}

// detectFormat notes the format and byte order, if the next record is a header that states them.
// A pcap file has one such header. A pcapng file has one for each section, and their byte orders may differ.
func (c *captureReader) detectFormat() {
	if c.pcap != nil {
		return
	}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		switch magic := order.Uint32(c.pending); {
		case magic == sectionBlock && order.Uint32(c.pending[8:]) == byteOrderMagic:
			c.order, c.isNg = order, true
		case !c.isNg && (magic == microsecondMagic || magic == nanosecondMagic):
			c.order = order
		}
	}
}

// recordSize returns the size that the next record claims.
func (c *captureReader) recordSize() int64 {
	switch {
	case c.isNg:
		return int64(c.order.Uint32(c.pending[4:]))
	case c.pcap == nil:
		return pcapFileHeaderSize
	default:
		return pcapPacketHeaderSize + int64(c.order.Uint32(c.pending[8:]))
	}
}

// parse returns nil for a record that holds no packet.
func (c *captureReader) parse(record []byte) (*capturedPacket, error) {
	if c.isNg && c.order.Uint32(record) == sectionBlock && len(record) >= minorVersionAt+2 {
		clear(record[minorVersionAt:][:2]) // some programs write version 1.2 for 1.0, the only one that pcapgo takes
	}
	c.record.Reset(record)
	switch {
	case c.pcap != nil:
		return c.readPcapPacket()
	case c.pcapng != nil:
		return c.readBlock(c.order.Uint32(record))
	default:
		return nil, c.readFileHeader()
	}
}

func (c *captureReader) readFileHeader() (err error) {
	if c.isNg {
		c.pcapng, err = pcapgo.NewNgReader(&c.record, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	} else {
		c.pcap, err = pcapgo.NewReader(&c.record)
	}
	if err != nil {
		return fmt.Errorf("the capture's header cannot be read: %w", err)
	}
	if c.pcap != nil {
		c.pcap.SetSnaplen(largestRecord) // some programs write longer packets than their header allows
	}
	return nil
}

func (c *captureReader) readPcapPacket() (*capturedPacket, error) {
	data, info, err := c.pcap.ZeroCopyReadPacketData()
	if err != nil {
		return nil, fmt.Errorf("the capture is damaged: %w", err)
	}
	return &capturedPacket{link: c.pcap.LinkType(), time: info.Timestamp, data: data}, nil
}

func (c *captureReader) readBlock(blockType uint32) (*capturedPacket, error) {
	switch blockType {
	case sectionBlock, interfaceBlock, simplePacketBlock, enhancedPacketBlock:
	default: // statistics, host names and the like, which pcapgo would keep
		return nil, nil
	}
	data, info, err := c.pcapng.ZeroCopyReadPacketData()
	switch {
	case c.pcapng.NInterfaces() > mostInterfaces:
		return nil, fmt.Errorf("the capture is damaged: it describes over %d interfaces", mostInterfaces)
	case errors.Is(err, pcapgo.ErrNgVersionMismatch):
		return nil, errors.New("the capture has a section in a later version of pcapng than 1, which cannot be read")
	case errors.Is(err, io.EOF): // pcapgo has read the block, and looked for a packet after it
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", errBadBlock, err)
	}
	packet := &capturedPacket{link: info.AncillaryData[0].(layers.LinkType), time: info.Timestamp, data: data}
	if blockType == simplePacketBlock { // it has no time, and the zero time would mean "never" to a depayloader
		packet.time = time.Unix(0, 0)
	}
	return packet, nil
}
