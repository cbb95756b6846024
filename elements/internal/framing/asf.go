package framing

import (
	"bytes"
	"encoding/binary"
)

// The GUIDs of Microsoft's Advanced Systems Format specification, 10.1 and 10.2, as they are stored.
const (
	asfHeaderID     = "\x30\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9\x00\xaa\x00\x62\xce\x6c"
	asfDataID       = "\x36\x26\xb2\x75\x8e\x66\xcf\x11\xa6\xd9\x00\xaa\x00\x62\xce\x6c"
	asfPropertiesID = "\xa1\xdc\xab\x8c\x47\xa9\xcf\x11\x8e\xe4\x00\xc0\x0c\x20\x53\x65"
)

// asf follows WMV and WMA: the objects of the header, and then packets that are all of one size.
type asf struct {
	headerEnd  int64
	packetSize int64
}

func (*asf) needs([]byte, bool) int { return 100 }

func (a *asf) parse(data []byte, offset int64, synced bool) unit {
	const objectHeader, headerHeader, dataHeader, packetSizeAt = 24, 30, 50, 96
	id, size := string(data[:16]), int64(binary.LittleEndian.Uint64(data[16:]))
	isObject := objectHeader <= size && size < endless
	switch {
	case id == asfHeaderID && isObject:
		a.headerEnd = offset + size
		return unit{next: headerHeader, starts: true}
	case offset < a.headerEnd && synced && isObject:
		if id == asfPropertiesID {
			a.packetSize = int64(binary.LittleEndian.Uint32(data[packetSizeAt:]))
		}
		return unit{next: size}
	case id == asfDataID && a.isPacket(data[dataHeader:], true) && a.packetSize > 0:
		return unit{next: dataHeader, size: min(size, endless)}
	case a.isPacket(data, synced):
		return unit{next: a.packetSize, size: a.packetSize}
	}
	return unit{}
}

// isPacket looks for the error correction data and the property flags that the specification recommends (5.2).
// GStreamer's asfmux writes no such data, so what tells its packets from noise is that their lengths add up.
func (a *asf) isPacket(data []byte, synced bool) bool {
	const hasCorrection, propertyFlags = 0x80, 0x5d
	if data[0]&hasCorrection != 0 {
		return bytes.HasPrefix(data, []byte{0x82, 0, 0}) && data[4] == propertyFlags
	}
	if data[1] != propertyFlags {
		return false
	}
	length, rest := asfField(data[2:], data[0]>>5)
	_, rest = asfField(rest, data[0]>>1) // the sequence number
	padding, _ := asfField(rest, data[0]>>3)
	return synced || length > 0 && length+padding == a.packetSize
}

// asfField reads a number of 0, 1, 2 or 4 bytes, as the low two bits of lengthType say.
func asfField(data []byte, lengthType byte) (value int64, rest []byte) {
	size := [...]int{0, 1, 2, 4}[lengthType&3]
	return int64(binary.LittleEndian.Uint32(data)) & (1<<(8*size) - 1), data[size:]
}

func (*asf) finish(e *Ending) { e.EndsInZeros = true }
