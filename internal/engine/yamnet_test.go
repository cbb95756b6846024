package engine

import (
	"math"
	"testing"
)

// Its layers are quantised, so engines differ by a few steps of 1/256.
func TestYAMNetGivesTheExpectedScores(t *testing.T) {
	got, want, _ := runFromZoo(t, "yamnet.tflite")
	if !got[0].Equal(want[0].Type) {
		t.Fatalf("got %v, want %v", got[0].Type, want[0].Type)
	}
	for class := range want[0].Len() {
		if score, expected := got[0].Float(class), want[0].Float(class); !(math.Abs(score-expected) <= 0.1) {
			t.Errorf("class %d has the score %v, want %v", class, score, expected)
		}
	}
}
