package vision

import (
	"iter"
	"math"
	"slices"
)

// A vector is a place or a step, in pixels, with y pointing down.
type vector struct{ x, y float64 }

func (v vector) minus(w vector) vector { return vector{v.x - w.x, v.y - w.y} }

func (v vector) times(factor float64) vector { return vector{v.x * factor, v.y * factor} }

func (v vector) dot(w vector) float64 { return v.x*w.x + v.y*w.y }

// cross is positive if w points to the right of v.
func (v vector) cross(w vector) float64 { return v.x*w.y - v.y*w.x }

func (v vector) length() float64 { return math.Sqrt(v.dot(v)) }

// A polygon is the corners of a zone, or the two ends of a line.
type polygon []vector

func scale(fractions [][2]float64, size vector) (p polygon) {
	for _, f := range fractions {
		p = append(p, vector{f[0] * size.x, f[1] * size.y})
	}
	return p
}

// isFlat reports whether all the corners lie on one line.
func (p polygon) isFlat() bool {
	p = slices.Compact(slices.Clone(p))
	if len(p) < 3 {
		return true
	}
	firstEdge := p[1].minus(p[0])
	isOffLine := func(v vector) bool { return math.Abs(firstEdge.cross(v.minus(p[0]))) > 1e-12 }
	return !slices.ContainsFunc(p, isOffLine)
}

// contains goes by the even-odd rule.
func (p polygon) contains(v vector) (inside bool) {
	for x := range p.crossings(v.y) {
		if v.x < x {
			inside = !inside
		}
	}
	return inside
}

// crossings yields the x of each point where an edge crosses a horizontal line.
func (p polygon) crossings(y float64) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		from := p[len(p)-1]
		for _, to := range p {
			crosses := (from.y > y) != (to.y > y)
			if crosses && !yield(from.x+(y-from.y)/(to.y-from.y)*(to.x-from.x)) {
				return
			}
			from = to
		}
	}
}

// distance is that to the nearest edge.
func (p polygon) distance(v vector) float64 {
	least := math.Inf(1)
	a := p[len(p)-1]
	for _, b := range p {
		if a != b {
			edge, to := b.minus(a), v.minus(a)
			along := min(max(to.dot(edge)/edge.dot(edge), 0), 1)
			least = min(least, to.minus(vector{edge.x * along, edge.y * along}).length())
		}
		a = b
	}
	return least
}

// offset is the distance to the right of a line, seen from its first point. To the left it is negative.
func (p polygon) offset(v vector) float64 {
	line := p[1].minus(p[0])
	return line.cross(v.minus(p[0])) / line.length()
}

// isBetweenEnds reports whether a step from one side of a line to the other goes through it.
func (p polygon) isBetweenEnds(from, to vector) bool {
	step := to.minus(from)
	return step.cross(p[0].minus(from))*step.cross(p[1].minus(from)) <= 0
}
