package output

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestCuesBreakWhereTheTextDoes(t *testing.T) {
	for _, want := range []string{
		"Hello. How are you?",
		"And so, my fellow Americans,/ask not what your country can do for you.|Ask what you can do for your country.",
		"It rained all day.|We had meant to walk along the river/to the old mill and back before dark.",
		"Yesterday the whole family went/to see Mr. Jones at his farm.",
	} {
		var got []string
		for _, c := range cuesOf(strings.NewReplacer("/", " ", "|", " ").Replace(want), 42) {
			got = append(got, strings.Join(c.lines, "/"))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextWithoutSpacesIsCutToFit(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("字", 7):        "[[字字字字字 字字]]",
		strings.Repeat("e\u0301", 11): "[[" + strings.Repeat("e\u0301", 10) + " e\u0301]]",
		"\x00 \n\t":                   "[]",
		"a\xffb\r\n\r\nc":             "[[a\ufffdb c]]",
	} {
		var got [][]string
		for _, c := range cuesOf(text, 10) {
			got = append(got, c.lines)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q: got %q, want %s", text, got, want)
		}
	}
}

func TestCuesKeepAllWordsAndShareTheTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var words []string
		for range 1 + random.IntN(120) {
			letters := strings.Repeat([]string{"a", "É", "ß"}[random.IntN(3)], 1+random.IntN(14))
			words = append(words, letters+[]string{"", "", "", "", ",", "."}[random.IntN(6)])
		}
		text := strings.Join(words, " ")
		cues := cuesOf(text, 42)
		start := time.Duration(random.IntN(1e9)) * time.Millisecond
		end := start + time.Duration(len(cues)+random.IntN(30_000))*time.Millisecond
		shareTime(cues, start, end)

		var shown []string
		next := start
		for _, c := range cues {
			own := strings.Join(c.lines, " ")
			shown = append(shown, own)
			fits := len(c.lines) <= 2
			for _, line := range c.lines {
				fits = fits && utf8.RuneCountInString(line) <= 42
			}
			share := (end - start) * time.Duration(utf8.RuneCountInString(own)) /
				time.Duration(utf8.RuneCountInString(text)-len(cues)+1)
			isFair := (c.end - c.start - share).Abs() <= 5*time.Millisecond
			if !fits || !isFair || c.start != next || c.end <= c.start {
				t.Fatalf("%v is among the cues of %q, from %v to %v", c, text, start, end)
			}
			next = c.end
		}
		if strings.Join(shown, " ") != text || next != end {
			t.Fatalf("got %v of %q, from %v to %v", cues, text, start, end)
		}
	}
}
