package framing

import "encoding/binary"

// Wave64 has GUIDs in place of RIFF's names. This is the one that starts a file.
const wave64ID = "riff\x2e\x91\xcf\x11\xa5\xd6\x28\xdb\x04\xc1\x00\x00"

// soundFile follows WAV, Wave64, AIFF and CAF, only to find a file that is joined on. Their samples have no
// framing, and their lengths are too often stand-ins to show a cut.
type soundFile struct {
	isCAF bool // which states the length of each chunk, and not of the file
}

func (*soundFile) needs([]byte, bool) int { return 28 }

func (f *soundFile) parse(data []byte, _ int64, synced bool) unit {
	const cafHeader, cafChunkHeader = 8, 12
	if string(data[:cafHeader+4]) == "caff\x00\x01\x00\x00desc" {
		f.isCAF = true
		return unit{next: cafHeader, starts: true}
	}
	if size, found := soundFileSize(data); found {
		f.isCAF = false
		if size < int64(f.needs(data, synced)) { // it was written to a pipe
			size = endless
		}
		return unit{next: min(size, endless), starts: true}
	}
	size := binary.BigEndian.Uint64(data[4:]) // all ones, if it was written to a pipe
	isChunk := string(data[:4]) == "data" || isName(data[:4]) && size < largestUnknown
	if !f.isCAF || !synced || !isChunk {
		return unit{}
	}
	return unit{next: cafChunkHeader + int64(min(size, endless))}
}

// soundFileSize returns the length that a file's header states, if data starts with one.
func soundFileSize(data []byte) (size int64, found bool) {
	const chunkHeader = 8
	big, little := binary.BigEndian, binary.LittleEndian
	switch string(data[:4]) + string(data[8:12]) {
	case "RIFFWAVE":
		return chunkHeader + int64(little.Uint32(data[4:])), true
	case "RIFXWAVE", "FORMAIFF", "FORMAIFC":
		return chunkHeader + int64(big.Uint32(data[4:])), true
	case "RF64WAVE", "BW64WAVE": // EBU Tech 3306: the length is in the first chunk
		return chunkHeader + int64(little.Uint64(data[20:])), true
	}
	if string(data[:16]) == wave64ID {
		return int64(little.Uint64(data[16:])), true
	}
	return 0, false
}

func (*soundFile) finish(*Ending) {}
