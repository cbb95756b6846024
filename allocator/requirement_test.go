package allocator_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
)

type requirement = allocator.Requirement

func party(name string, accepts ...requirement) allocator.Party {
	return allocator.Party{Name: name, Accepts: accepts}
}

func TestMerge(t *testing.T) {
	const readable = allocator.Host | allocator.Shared
	tiled := requirement{Domain: allocator.Device, Format: "NV12", Modifier: 7}
	for name, c := range map[string]struct {
		parties []allocator.Party
		want    requirement
	}{
		"nobody":    {nil, requirement{}},
		"no wishes": {[]allocator.Party{party("a")}, requirement{Domain: readable}},
		"numbers": {
			[]allocator.Party{
				party("a", requirement{Align: 16, PitchAlign: 6, Padding: 8, MaxPitch: 900}),
				party("b", requirement{Align: 24, PitchAlign: 4, Padding: 64}),
			},
			requirement{Domain: readable, Align: 48, PitchAlign: 12, Padding: 64, MaxPitch: 900},
		},
		"negative numbers ask for nothing": {
			[]allocator.Party{party("a", requirement{Align: -1, PitchAlign: -1, Padding: -1, MaxPitch: -1})},
			requirement{Domain: readable},
		},
		"the first has its way": {
			[]allocator.Party{party("a", tiled, requirement{}), party("b", requirement{}, tiled)},
			tiled,
		},
		"unless a later one cannot follow": {
			[]allocator.Party{
				party("a", tiled, requirement{}),
				party("b", tiled, requirement{}),
				party("c", requirement{Domain: allocator.Shared}),
			},
			requirement{Domain: allocator.Shared},
		},
	} {
		if got, err := allocator.Merge(c.parties...); err != nil || got != c.want {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestDisagreementSaysWhoWantedWhat(t *testing.T) {
	_, err := allocator.Merge(
		party(
			"decoder",
			requirement{Domain: allocator.Device, Format: "NV12", Modifier: 16},
			requirement{Align: 32, PitchAlign: 64, Padding: 8},
		),
		party("display", requirement{Domain: allocator.Shared, MaxPitch: 32}),
		party("bystander"),
	)
	const want = "no memory suits everyone: decoder wants device memory in NV12:0x10, or else host or shared memory, " +
		"aligned to 32, rows aligned to 64, padded by 8; display wants shared memory, rows of at most 32"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

var anyRequirement = rapid.Custom(func(r *rapid.T) requirement {
	alignment := rapid.SampledFrom([]int{0, 1, 3, 16, 48, 64})
	return requirement{
		Domain: allocator.Domain(rapid.IntRange(0, 7).Draw(r, "domain")),
		Format: rapid.SampledFrom([]string{"", "", "I420", "NV12"}).
			Draw(r, "format"),
		Modifier:   rapid.SampledFrom([]uint64{0, 0, 0, 1}).Draw(r, "modifier"),
		Align:      alignment.Draw(r, "align"),
		PitchAlign: alignment.Draw(r, "pitch"),
		Padding: rapid.IntRange(0, 99).
			Draw(r, "padding"),
		MaxPitch: rapid.SampledFrom([]int{0, 64, 4096}).Draw(r, "max"),
	}
})

// meets reports whether all memory of one kind is also of another.
func meets(got, wanted requirement) bool {
	divides := func(a, b int) bool { return max(b, 1)%max(a, 1) == 0 }
	if wanted.Domain == 0 {
		wanted.Domain = allocator.Host | allocator.Shared
	}
	return got.Domain != 0 && got.Domain&^wanted.Domain == 0 && (wanted.Format == "" || got.Format == wanted.Format) &&
		got.Modifier == wanted.Modifier &&
		divides(wanted.Align, got.Align) && divides(wanted.PitchAlign, got.PitchAlign) &&
		got.Padding >= wanted.Padding && (wanted.MaxPitch == 0 || got.MaxPitch > 0 && got.MaxPitch <= wanted.MaxPitch)
}

// canAgree tries every choice of one alternative from each party.
func canAgree(chosen, rest []allocator.Party) bool {
	if len(rest) == 0 {
		_, err := allocator.Merge(chosen...)
		return err == nil
	}
	return slices.ContainsFunc(rest[0].Accepts, func(r requirement) bool {
		return canAgree(append(slices.Clip(chosen), party("", r)), rest[1:])
	})
}

func TestMergeSuitsEveryoneWheneverItCan(t *testing.T) {
	anyParty := rapid.Map(
		rapid.SliceOfN(anyRequirement, 1, 3),
		func(accepts []requirement) allocator.Party { return party("", accepts...) },
	)
	rapid.Check(t, func(r *rapid.T) {
		parties := rapid.SliceOfN(anyParty, 1, 4).Draw(r, "parties")
		got, err := allocator.Merge(parties...)
		if (err == nil) != canAgree(nil, rapid.Permutation(parties).Draw(r, "order")) {
			r.Fatalf("got the error %v", err)
		}
		for _, p := range parties {
			if err == nil &&
				!slices.ContainsFunc(p.Accepts, func(wanted requirement) bool { return meets(got, wanted) }) {
				r.Fatalf("%v does not suit %v", got, p.Accepts)
			}
		}
	})
}

func TestMergeOfTwoIsSymmetricAndSettled(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		a, b := party("a", anyRequirement.Draw(r, "a")), party("b", anyRequirement.Draw(r, "b"))
		ab, err := allocator.Merge(a, b)
		if ba, _ := allocator.Merge(b, a); ab != ba {
			r.Fatalf("%v differs from %v", ab, ba)
		}
		if again, _ := allocator.Merge(party("both", ab), a, b); err == nil && again != ab {
			r.Fatalf("%v became %v", ab, again)
		}
	})
}

func TestPitchAndSpan(t *testing.T) {
	r := requirement{Align: 64, PitchAlign: 48, Padding: 1, MaxPitch: 100}
	if pitch, err := r.Pitch(49); pitch != 96 || err != nil || r.Span(64) != 128 || r.Span(63) != 64 {
		t.Errorf("got a pitch of %d, %v, and spans of %d and %d", pitch, err, r.Span(64), r.Span(63))
	}
	if _, err := r.Pitch(97); err == nil {
		t.Error("a row wider than the greatest pitch was accepted")
	}
}
