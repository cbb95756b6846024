// Package shm passes buffers between processes: raw frames as descriptors of shared memory, and all else as bytes.
//
// Over a Unix stream socket, the reader sends the greeting, and the writer answers with its own. The writer then sends
// packets, and the reader gives each buffer back by sending its serial number, in eight bytes. A packet is two sizes of
// four bytes, a message in JSON, and the bytes of a buffer that is no raw frame. Numbers are little-endian.
package shm

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/weft/weft/internal/limit"
)

const (
	magic   = "weftshm"
	version = 3

	// MostReaders is how many readers a writer serves at once.
	MostReaders = 16
	// mostHeld is how many buffers of any kind a reader may have. A socket has room for as many serial numbers.
	mostHeld = 128
)

var (
	messageLimit = limit.Limit{Name: "shared message", Max: 32 << 20, Unit: "bytes"}
	memoryLimit  = limit.Limit{Name: "shared memory", Max: 2 << 30, Unit: "bytes"}
	mappingLimit = limit.Limit{Name: "shared mappings", Max: 16_384, Unit: "mappings"}
)

// A message is a buffer, an outage, the end of one stream or of all, or the reason why a reader is turned away.
type message struct {
	Serial uint64 `json:",omitempty"`
	// File names the memory that the planes lie in, by the serial number of the packet that brought its descriptor.
	File   uint64       `json:",omitempty"`
	Planes []plane      `json:",omitempty"`
	Buffer *description `json:",omitempty"`
	// Freed lists the files that the writer will never use again.
	Freed []uint64 `json:",omitempty"`
	// Offline names a stream whose frames have stopped coming, for now.
	Offline string `json:",omitempty"`
	// Ended names a stream of which no more buffers come.
	Ended   string `json:",omitempty"`
	End     bool   `json:",omitempty"`
	Refusal string `json:",omitempty"`
}

type plane struct{ Offset, Size, Stride int }

// A packet is a message as it is sent.
type packet struct {
	text, bytes []byte
	file        *os.File
}

func greet(conn net.Conn) error {
	_, err := conn.Write(append([]byte(magic), version))
	return err
}

func readGreeting(conn net.Conn) error {
	var got [len(magic) + 1]byte
	if _, err := io.ReadFull(conn, got[:]); err != nil {
		return err
	}
	if string(got[:len(magic)]) != magic {
		return errors.New("the other end does not speak Weft's protocol; GStreamer's shmsink and shmsrc have their own")
	}
	if theirs := got[len(magic)]; theirs != version {
		const text = "the other end speaks version %d of the protocol, and this program version %d"
		return fmt.Errorf(text, theirs, version)
	}
	return nil
}

func pack(m message, bytes []byte, file *os.File) (packet, error) {
	text, err := json.Marshal(m)
	if err != nil {
		return packet{}, err
	}
	if err := checkSizes(int64(len(text)), int64(len(bytes))); err != nil {
		return packet{}, err
	}
	return packet{text, bytes, file}, nil
}

func checkSizes(text, bytes int64) error {
	if err := messageLimit.Check(text); err != nil {
		return err
	}
	return limit.CodedFrame.Check(bytes)
}

func (p packet) write(conn *net.UnixConn) error {
	sizes := binary.LittleEndian.AppendUint32(nil, uint32(len(p.text)))
	sizes = binary.LittleEndian.AppendUint32(sizes, uint32(len(p.bytes)))
	rest := net.Buffers{sizes, p.text, p.bytes}
	if p.file != nil {
		if err := writeWithFile(conn, sizes, p.file); err != nil {
			return err
		}
		rest = rest[1:]
	}
	_, err := rest.WriteTo(conn)
	return err
}

// read fills the packet. The caller must close its file, even after an error.
func (p *packet) read(conn *net.UnixConn) (err error) {
	var sizes [8]byte
	p.file, err = readWithFile(conn, sizes[:])
	if err != nil {
		return err
	}
	text := int64(binary.LittleEndian.Uint32(sizes[:4]))
	bytes := int64(binary.LittleEndian.Uint32(sizes[4:]))
	if err := checkSizes(text, bytes); err != nil {
		return err
	}
	all := make([]byte, text+bytes)
	p.text = all[:text]
	p.bytes = all[text:]
	_, err = io.ReadFull(conn, all)
	return err
}
