package picture

// A Field is every other row of an interlaced frame. The two fields were exposed at different moments.
type Field uint8

// The fields.
const (
	BothFields  Field = iota // the whole frame
	TopField                 // rows 0, 2, 4 and so on
	BottomField              // rows 1, 3, 5 and so on
)

// A comb is a column of pixels that are brighter and darker by turns, as the two fields make the edge of what has moved
// between them. Real detail seldom keeps that up for long, since lenses and scalers blur what is one row high.
const (
	combRows     = 8
	combContrast = 6   // the least step from each row to the next, in levels of 255; noise seldom reaches it
	leastCombs   = 6   // in a frame that counts as combed
	combColumns  = 480 // about how many columns are searched
)

// Deinterlace has the picture read from its first field alone, if it is interlaced and something has moved between its
// fields. Otherwise it keeps all its rows. Many streams that are flagged as interlaced hold progressive frames, and a
// still scene is as good as one.
func (p *Picture) Deinterlace() {
	if p.FirstField != BothFields && p.isCombed() {
		p.Field = p.FirstField
	}
}

// isCombed searches a grid of columns for combs, and stops once it has found enough.
func (p *Picture) isCombed() bool {
	channel := 0
	if p.Layout.Model == RGB {
		channel = 1 // green is the nearest to luma
	}
	samples := p.Samples(channel)
	stride := p.Planes[0].Stride
	rowBytes, _ := p.Layout.Planes[0].Size(p.Width, p.Height)
	step := max(p.Width/combColumns, 1) * p.Layout.Planes[0].Step
	combs := 0
	for top := 0; top+combRows <= p.Height && combs < leastCombs; top += combRows {
		band := samples[top*stride:]
		for x := 0; x < rowBytes; x += step {
			if isComb(band, x, stride) {
				combs++
			}
		}
	}
	return combs >= leastCombs
}

// isComb reports whether the samples from an offset downwards zigzag, as 90, 40, 85, 42, 88, 45, 91, 40 do.
func isComb(samples []byte, at, stride int) bool {
	previous := 0
	for range combRows - 1 {
		change := int(samples[at+stride]) - int(samples[at])
		if change*change < combContrast*combContrast || change*previous > 0 {
			return false
		}
		previous = change
		at += stride
	}
	return true
}

// inField narrows a line down a plane to the rows of one field. Each row keeps its place in the picture: row r of the
// frame is row r/2 of the top field, or (r-1)/2 of the bottom one.
func (l Line) inField(f Field) Line {
	if f == BothFields || l.Last == 0 {
		return l
	}
	first := int(f - TopField)
	return Line{
		Scale: l.Scale / 2,
		Shift: (l.Shift - float64(first)) / 2,
		Start: first * l.Step,
		Last:  (l.Last - first) / 2,
		Step:  2 * l.Step,
	}
}
