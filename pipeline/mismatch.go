package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/property"
)

// mismatch explains why a link cannot carry what is offered, and how to fix the line.
func (l *link) mismatch(given offer) error {
	from, to := l.from, l.to
	// A capsfilter, and what the planner has added, only pass on what they get.
	for len(from.inputs) == 1 && (from.kind == "capsfilter" || from.reason != "") {
		from = from.inputs[0].from
	}
	gives, takes := given.caps.String(), to.rule.Takes.String()
	givenTypes, takenTypes := mediaTypes(gives), mediaTypes(takes)
	isTaken := func(media string) bool { return slices.Contains(takenTypes, media) }
	if !slices.ContainsFunc(givenTypes, isTaken) { // so their fields are beside the point
		gives, takes = strings.Join(givenTypes, " or "), strings.Join(takenTypes, " or ")
	}
	if to.rule.Reads != 0 && to.rule.Reads&given.tensors == 0 {
		takes = to.wantedTensors()
		if given.tensors != 0 {
			gives = given.tensors.describe()
		}
	}
	fix := suggestFix(given, to.rule)
	if slices.Contains(givenTypes, buffers.RawAudio) && to.takesSound() {
		fix = `; add "audioconvert ! audioresample"`
	}
	if to.kind == "clipsink" && slices.Equal(givenTypes, []string{buffers.RawAudio}) {
		fix = "; for sound to start a clip, set from to the name of the source to record"
	}
	return fmt.Errorf("cannot link %s to %s: %s gives %s, %s takes %s%s",
		from.name, to.name, from.name, brief(gives), to.name, brief(takes), fix)
}

var mediaType = regexp.MustCompile(`(?:^|; )([^,;]+)`)

func mediaTypes(caps string) (all []string) {
	for _, match := range mediaType.FindAllStringSubmatch(caps, -1) {
		all = append(all, match[1])
	}
	return slices.Compact(all)
}

// brief cuts caps down to what fits in an error.
func brief(caps string) string {
	const most = 200
	if len(caps) > most {
		return caps[:most] + "..."
	}
	return caps
}

func (t Tensors) describe() string {
	switch t {
	case ModelInputs:
		return "a tensor"
	case ModelOutputs:
		return "a model's outputs"
	default:
		return "tensors"
	}
}

// An InputTyper knows the type of the tensors that it reads, as infer does from its model. Errors show it.
type InputTyper interface {
	// InputType returns text such as "float32[1,3,352,352]", or "". It may be called before Start.
	InputType() string
}

// A SoundTaker knows whether the tensors that it reads are made of sound. Errors then suggest the elements for that.
type SoundTaker interface {
	// TakesSound may be called before Start.
	TakesSound() bool
}

// wantedTensors says what n reads.
func (n *node) wantedTensors() string {
	words := n.rule.Reads.describe()
	if e, ok := n.element.(InputTyper); ok {
		words = strings.TrimSpace(words + " " + e.InputType())
	}
	return words
}

// likeliest are tried before others that would do as well.
var likeliest = []string{"rtph264depay", "decodebin"}

// suggestFix searches the registry for the shortest chain that makes an offer fit.
func suggestFix(given offer, want Rule) string {
	type route struct {
		offer
		kinds string
	}
	used, kinds := map[string]bool{}, Kinds()
	// Where a decoder could give either, pictures are the likelier.
	forSound := func(k Kind) int {
		return strings.Count(mediaTypes(RuleOf(k.New()).Takes.String())[0], buffers.RawAudio)
	}
	rank := func(k Kind) int { return forSound(k) - slices.Index(likeliest, k.Name) }
	slices.SortStableFunc(kinds, func(a, b Kind) int { return rank(a) - rank(b) })
	for routes := []route{{offer: given}}; len(routes) > 0; routes = routes[1:] {
		for _, kind := range kinds {
			e := kind.New()
			_, isSource := e.(Source)
			r := RuleOf(e)
			if isSource || used[kind.Name] || r.Gives.IsAny() && r.Attaches == 0 || property.Check(e) != nil {
				continue
			}
			taken, ok := routes[0].into(r)
			// A decoder takes RTP only if the caps name its codec, which a depayloader does by itself.
			if !ok || r.has(Decodes) && taken.caps.Fixate(buffers.Format{}).Media == buffers.RTP {
				continue
			}
			used[kind.Name] = true
			next := route{taken.through(r), routes[0].kinds + " ! " + kind.Name}
			if _, ok := next.into(want); ok {
				return fmt.Sprintf("; add %q", strings.TrimPrefix(next.kinds, " ! "))
			}
			routes = append(routes, next)
		}
	}
	if !given.caps.Without("framerate").Intersect(want.Takes).IsEmpty() && given.caps.Intersect(want.Takes).IsEmpty() {
		return `; add "videorate"`
	}
	raw := buffers.Format{Media: buffers.RawVideo}
	if given.caps.Accepts(raw) && want.Takes.Accepts(raw) && want.Reads == 0 {
		if _, err := KindNamed(converters[0]); err != nil {
			return "; " + err.Error()
		}
	}
	return ""
}

// takesSound asks a [SoundTaker]. Once the node has started, Set may be changing its element, so it asks the host's.
func (n *node) takesSound() bool {
	var element Element
	if h := n.host.Load(); h != nil {
		element = h.element
	} else {
		element = n.element
	}
	taker, ok := element.(SoundTaker)
	return ok && taker.TakesSound()
}
