package vision

import (
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
)

// labelVotes is what a detector has called one object, the commonest label first.
type labelVotes []labelVote

type labelVote struct {
	label string
	class int
	count int
}

func (v *labelVotes) add(d *buffers.Detection) {
	at := v.indexOf(d.Label)
	if at < 0 {
		at = len(*v)
		*v = append(*v, labelVote{label: d.Label, class: d.Class})
	}
	votes := *v
	votes[at].count++
	if votes[at].count > votes[0].count { // so in a tie the label stays
		votes[0], votes[at] = votes[at], votes[0]
	}
}

func (v labelVotes) commonest() labelVote { return v[0] }

func (v labelVotes) indexOf(label string) int {
	return slices.IndexFunc(v, func(vote labelVote) bool { return vote.label == label })
}

// oddsOf returns what a label adds to the log odds that a detection is of this object.
func (v labelVotes) oddsOf(label string) (odds float64, canBe bool) {
	const alikeOdds = -0.7
	usual := v.commonest().label
	if label == usual {
		return 0, true
	}
	return alikeOdds, areAlike(label, usual)
}

// alikeLabels are the groups within which detectors waver, by the names that COCO, Open Images and VOC have for them.
// No others are joined, even on the same box: when "standing" turns into "fallen", the commonest label would hide that.
var alikeLabels = [][]string{
	{"car", "truck", "bus", "van", "vehicle"},
	{"bicycle", "motorcycle", "motorbike"},
	{"cat", "dog"},
}

// groupOf returns a label's place in alikeLabels, or -1.
func groupOf(label string) int {
	label = strings.ToLower(label)
	return slices.IndexFunc(alikeLabels, func(group []string) bool { return slices.Contains(group, label) })
}

func hasAlikeLabels(label string) bool { return groupOf(label) >= 0 }

func areAlike(a, b string) bool { return a == b || hasAlikeLabels(a) && groupOf(a) == groupOf(b) }
