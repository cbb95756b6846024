package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/stream"
)

// mismatch explains why a link cannot carry what is offered, and how to mend the line.
func (l *link) mismatch(given offer) error {
	from, to := l.from, l.to
	for len(from.inputs) == 1 && (from.kind == "capsfilter" || from.reason != "") { // these only pass on what they get
		from = from.inputs[0].from
	}
	gives, takes := given.caps.String(), to.rule.Takes.String()
	if !slices.ContainsFunc(mediaTypes(gives), func(media string) bool { return slices.Contains(mediaTypes(takes), media) }) {
		gives, takes = strings.Join(mediaTypes(gives), " or "), strings.Join(mediaTypes(takes), " or ") // their fields are beside the point
	}
	if to.rule.Reads != 0 && to.rule.Reads&given.tensors == 0 {
		takes = to.wantedTensors()
		if given.tensors != 0 {
			gives = given.tensors.describe()
		}
	}
	return fmt.Errorf("cannot link %s to %s: %s gives %s, %s takes %s%s",
		from.name, to.name, from.name, brief(gives), to.name, brief(takes), mend(given, to.rule))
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

// wantedTensors says what n reads. An element that knows the type, as infer does from its model, offers it.
func (n *node) wantedTensors() string {
	words := n.rule.Reads.describe()
	if e, ok := stream.As[interface{ InputType() string }](n.element); ok {
		words = strings.TrimSpace(words + " " + e.InputType())
	}
	return words
}

// likeliest are tried before others that would do as well.
var likeliest = []string{"rtph264depay", "decodebin"}

// mend searches the registry for the shortest chain that makes an offer fit.
func mend(given offer, want Rule) string {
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
			if !ok || r.has(Decodes) && taken.caps.Fixate(buffers.Format{}).Media == stream.RTPMedia {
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
	if raw := (buffers.Format{Media: buffers.RawVideo}); given.caps.Accepts(raw) && want.Takes.Accepts(raw) && want.Reads == 0 {
		if _, err := KindNamed(converters[0]); err != nil {
			return "; " + err.Error()
		}
	}
	return ""
}
