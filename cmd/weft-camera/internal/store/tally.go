package store

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"time"
)

// The measures of a [Tally]. Times are in milliseconds. Their numbers are stored, so add new ones at the end.
const (
	Watched  = iota // how long frames came for; see [Store.CountWatched]
	Left            // crossings to that side of a line
	Right           // likewise
	Entered         // visits to a zone that began
	Stays           // visits that ended
	Stayed          // how long those took, added up
	Occupied        // the time that each spent inside, added up

	// These are not added up. The greater one counts.

	LongestStay // of the visits that ended
	Peak        // the most that were inside at once

	measures
)

// A Tally is what one shape counted in some time, as in Tally{Left: 1}.
type Tally [measures]int64

// Add takes in the tally of another time.
func (t *Tally) Add(other Tally) {
	for measure, value := range other {
		t.add(measure, value)
	}
}

func (t *Tally) add(measure int, value int64) {
	if measure == LongestStay || measure == Peak {
		t[measure] = max(t[measure], value)
	} else {
		t[measure] += value
	}
}

// Quarter is the shortest time that has a tally. The hours of every time zone begin with one.
const Quarter = 15 * time.Minute

const quartersADay = int64(24 * time.Hour / Quarter)

// quarterAt numbers the quarters from 1970 on.
func quarterAt(t time.Time) int64 { return max(t.Unix(), 0) / int64(Quarter/time.Second) }

// The tallies of a day are stored as one value, so that a year is 365 rows and not 35,040. Each tally is a varint with
// a bit set for each measure that is not 0, and then a varint for each of those. For example, Tally{Left: 3, Right: 5}
// is the bytes 0b110, 3, 5, and a quarter in which the camera was away is the byte 0.

func appendTally(data []byte, t Tally) []byte {
	var present uint64
	for measure, value := range t {
		if value != 0 {
			present |= 1 << measure
		}
	}
	data = binary.AppendUvarint(data, present)
	for _, value := range t {
		if value != 0 {
			data = binary.AppendUvarint(data, uint64(value))
		}
	}
	return data
}

var errBadTally = errors.New("the database is damaged: a day of counts cannot be read")

// addStored adds the first few of some stored tallies, and returns the rest. A history spends most of its time here.
func (t *Tally) addStored(data []byte, count int64) (rest []byte, err error) {
	for range count {
		present, size := binary.Uvarint(data)
		if size <= 0 || present >= 1<<measures {
			return nil, errBadTally
		}
		data = data[size:]
		for ; present != 0; present &= present - 1 { // which clears its lowest bit
			value, size := binary.Uvarint(data)
			if size <= 0 {
				return nil, errBadTally
			}
			t.add(bits.TrailingZeros64(present), int64(value))
			data = data[size:]
		}
	}
	return data, nil
}
