package framing

// A frame of DV (IEC 61834-2) is 10 or 12 sequences for each of its channels, and a sequence is 150 blocks.
const (
	dvBlockSize    = 80
	dvSequenceSize = 150 * dvBlockSize
)

// dvBlocks are the section type and the number of the blocks that follow a sequence's header: two of subcode, and three
// of auxiliary data. They are surer than the header itself, which some programs leave blank.
var dvBlocks = [...]struct{ section, number byte }{{1, 0}, {1, 1}, {2, 0}, {2, 1}, {2, 2}}

// dv follows the sequences of a bare DV file.
type dv struct {
	inFrame bool // the latest sequence is not the last of its channel
}

func (*dv) needs([]byte, bool) int { return (1 + len(dvBlocks)) * dvBlockSize }

func (d *dv) parse(data []byte, _ int64, _ bool) unit {
	const is50Hz = 0x80
	for i, want := range dvBlocks {
		id := data[(1+i)*dvBlockSize:]
		if id[0]>>5 != want.section || id[2] != want.number {
			return unit{}
		}
	}
	sequence, last := data[dvBlockSize+1]>>4, byte(9)
	if data[3]&is50Hz != 0 {
		last = 11
	}
	d.inFrame = sequence < last
	return unit{next: dvSequenceSize, size: dvSequenceSize}
}

func (d *dv) finish(e *Ending) {
	e.Truncated = e.Truncated || d.inFrame
	e.EndsInZeros = true
}
