// Package framing finds where a media file is damaged or cut short, from the framing of its container.
//
// Most containers are a chain of units (packets, pages, chunks, boxes), each with a header that gives its length.
// A demuxer that meets a broken link searches for the next header, and seldom says that it did. A [Scanner] follows the
// same chain as the bytes go by. It reads headers only, and decodes nothing.
//
// Bytes before the first unit and after the last are no fault: captures start anywhere, and tags are added to anything.
// The exception is a long trailer, which may be frames whose headers are gone. See [Ending.LongTrailer].
package framing

import (
	"fmt"
	"slices"
)

// AnyStream is the stream of a [Fault] that may have hit them all.
const AnyStream = -1

// A Fault is a stretch of a file in which something is lost.
type Fault struct {
	From, To int64 // byte offsets
	Stream   int   // the PID in MPEG-TS, or AnyStream
	Cause    string
	// Doubtful is set if a whole file can look the same. It is a loss only where the timestamps jump too.
	Doubtful bool
	// BetweenSegments is set if whole segments meet here, but not consecutive ones. That is for their user to judge.
	BetweenSegments bool
}

// mostNeeded bounds what any layout needs: an Ogg page at its largest.
const mostNeeded = 1 << 16

// mostJoins bounds what is kept of an endless stream.
const mostJoins = 1 << 16

// longestTag is the most that a trailer may hold, besides padding, and still pass for a tag. ID3v1 has 128 bytes.
const longestTag = 1024

// A layout knows the units of one container.
type layout interface {
	// needs returns how many bytes parse reads, given those that have come so far.
	needs(data []byte, synced bool) int
	// parse describes the unit that data starts with. Unless synced, no unit led here, and so it must be hard to fool.
	parse(data []byte, offset int64, synced bool) unit
	// finish adds what the layout alone knows of the file's end.
	finish(*Ending)
}

// A unit is one link of the chain. The zero unit stands for bytes that are none.
type unit struct {
	next int64 // the distance to the next header, which for a parent is its first child's
	size int64 // the bytes that must be there, children included; 0 if unknown
	// starts is set for the header of a file. Any but the first is a join, before which there may be tags.
	starts bool
	// ownsRest is set for a parent that has no size, and so runs to the end of the file or to a join.
	ownsRest bool
	fault    Fault // if it has a cause
}

// An Ending is what a file's framing says once all of it has been seen.
type Ending struct {
	Truncated bool
	// Short is set if the file holds less than a header says, which may have been lost from its middle or its end.
	Short bool
	// Join is the offset of the last file that was joined to the first, or 0.
	Join int64
	// HasTrailer is set if something follows the last unit.
	HasTrailer bool
	// OpenEnd is the offset of that trailer, if it follows frames and no header says that they end there. Else it is 0.
	OpenEnd int64
	// MediaEnd is where a plain MP4 file says that its frames end, for a reader that has no index to go by.
	MediaEnd int64
	// LongTrailer is set if what follows OpenEnd is too much for a tag. It is a recorder's own data, or damage.
	LongTrailer bool
	// EndsInZeros is set if a whole unit may do so. Then zeros that run on past OpenEnd may be padding.
	EndsInZeros bool
	// Unfinished lists the streams whose last frame may be cut short. Only a decoder can tell.
	Unfinished []int
}

// A Scanner follows the framing of one file.
type Scanner struct {
	layout layout
	// slack is the longest run of stray bytes that a whole file may have between two units.
	slack int64

	offset  int64  // of the next header, or of the next place to search for one
	pending []byte // from offset on, too few to parse
	synced  bool   // a unit led to offset
	begun   bool
	lostAt  int64 // where the chain last broke
	strays  int64 // the bytes since then that are not padding

	unitEnd, parentEnd int64 // how long the latest unit, and all units, say that the file is
	wasSized           bool  // the latest unit had a size, as those with frames do
	restIsOwned        bool  // by a parent that has no size
	joins              []int64
	faults             []Fault
}

// NewScanner takes FFmpeg's name for a container. It returns nil for one whose framing it does not know.
func NewScanner(container string) *Scanner {
	switch container {
	case "mpegts":
		return &Scanner{layout: &transportStream{streams: map[int]*elementaryStream{}}}
	case "mpeg":
		return &Scanner{layout: &programStream{}, slack: sectorOverhead}
	case "mov":
		return &Scanner{layout: &mp4{}}
	case "matroska":
		return &Scanner{layout: matroska{}}
	case "avi":
		return &Scanner{layout: avi{}}
	case "asf":
		return &Scanner{layout: &asf{}}
	case "flv":
		return &Scanner{layout: flv{}}
	case "ogg":
		return &Scanner{layout: &ogg{streams: map[uint32]oggStream{}}}
	case "gif":
		return &Scanner{layout: &gif{}, slack: gifSlack}
	case "apng":
		return &Scanner{layout: apng{}}
	case "dv":
		return &Scanner{layout: &dv{}}
	case "wav", "w64", "aiff", "caf":
		return &Scanner{layout: &soundFile{}}
	case "mp3":
		return &Scanner{layout: &audioFrames{frameSize: mp3FrameSize}}
	case "aac":
		return &Scanner{layout: &audioFrames{frameSize: adtsFrameSize}}
	case "ac3", "eac3":
		return &Scanner{layout: &audioFrames{frameSize: ac3FrameSize}}
	}
	return nil
}

// Wanted returns the offset of the next byte that the scanner needs.
func (s *Scanner) Wanted() int64 { return s.offset + int64(len(s.pending)) }

// IsEndless reports whether the latest unit has no length, and so runs to the end of the file.
func (s *Scanner) IsEndless() bool { return s.offset >= endless }

// Searching reports whether the chain is broken, and it is not yet known whether it goes on.
func (s *Scanner) Searching() bool { return s.begun && !s.synced }

// Scan takes the bytes at an offset of the file. It ignores them unless they hold the wanted one.
func (s *Scanner) Scan(offset int64, data []byte) {
	skip := s.Wanted() - offset
	if skip < 0 || skip >= int64(len(data)) {
		return
	}
	s.pending = append(s.pending, data[skip:]...)
	rest := s.pending
	for len(rest) >= s.layout.needs(rest, s.synced) {
		advance := s.step(rest)
		rest = rest[min(advance, int64(len(rest))):]
	}
	s.pending = append(s.pending[:0], rest...)
}

// step moves past the unit that data starts with, or else past one byte, and returns how far that is.
func (s *Scanner) step(data []byte) int64 {
	u := s.layout.parse(data, s.offset, s.synced)
	if u.next == 0 {
		if s.synced {
			s.synced, s.lostAt, s.strays = false, s.offset, 0
		}
		if data[0] != 0 && data[0] != 0xff { // a disk is blank with zeros, and flash memory with ones
			s.strays++
		}
		s.offset++
		return 1
	}
	if s.Searching() && (!u.starts || s.lostAt < s.parentEnd || s.brokeInOwnedRest()) {
		s.addUnreadable(s.offset)
	}
	if u.fault.Cause != "" {
		s.faults = append(s.faults, u.fault)
	}
	if s.begun && u.starts {
		s.joins = append(s.joins[max(len(s.joins)-mostJoins, 0):], s.offset)
	}
	s.begun, s.synced, s.wasSized = true, true, u.size > 0
	s.restIsOwned = u.ownsRest || s.restIsOwned && !u.starts
	if u.size > u.next {
		s.parentEnd = max(s.parentEnd, s.offset+u.size)
	} else {
		s.unitEnd = s.offset + u.size
	}
	s.offset += u.next
	return u.next
}

// brokeInOwnedRest reports whether more than a tag follows the last unit, inside a parent that has no size. That is how
// damage shows in the last cluster of a live Matroska recording: no later header comes to resume the chain.
func (s *Scanner) brokeInOwnedRest() bool { return s.restIsOwned && s.strays > longestTag }

func (s *Scanner) addUnreadable(end int64) {
	size := end - s.lostAt
	s.faults = append(s.faults, Fault{
		From:     s.lostAt,
		To:       end,
		Stream:   AnyStream,
		Cause:    fmt.Sprintf("%d bytes at offset %d cannot be read", size, s.lostAt),
		Doubtful: size <= s.slack,
	})
}

// Joins returns the offsets of the files that were joined to the first.
func (s *Scanner) Joins() []int64 { return s.joins }

// LastJoin returns the offset of the latest of them, or 0.
func (s *Scanner) LastJoin() int64 {
	if len(s.joins) == 0 {
		return 0
	}
	return s.joins[len(s.joins)-1]
}

// Faults returns those that were found since the last call.
func (s *Scanner) Faults() []Fault {
	faults := s.faults
	s.faults = nil
	return faults
}

// Finish takes the length of the file, once the scanner has had all that it wanted of it. It may find one more fault.
func (s *Scanner) Finish(size int64) Ending {
	// Zeros stand in for the rest of a header that the end cuts through.
	rest := slices.Concat(s.pending, make([]byte, mostNeeded))
	for s.synced && len(rest) > mostNeeded {
		advance := s.step(rest)
		rest = rest[min(advance, int64(len(rest))):]
	}
	switch {
	case !s.Searching():
	case s.lostAt < s.parentEnd && s.parentEnd <= size:
		s.addUnreadable(s.parentEnd)
	case s.brokeInOwnedRest():
		s.addUnreadable(size)
	}
	ending := Ending{
		Truncated:  s.unitEnd > size,
		Short:      s.parentEnd > size,
		Join:       s.LastJoin(),
		HasTrailer: s.Searching(),
	}
	if s.Searching() && s.wasSized && s.lostAt != s.parentEnd {
		ending.OpenEnd = s.lostAt
		ending.LongTrailer = s.strays > longestTag
	}
	s.layout.finish(&ending)
	return ending
}
