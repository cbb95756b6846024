package output

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A cue is one or two lines of plain text, and when they are shown.
type cue struct {
	start, end time.Duration // in whole milliseconds
	lines      []string
}

// What it costs to divide text. A cue more is cheaper than a break within a sentence.
const (
	costOfCue         = 10
	costOfEmptyCue    = 8 // it falls with the square of the room that is left, which makes cues alike in length
	costOfClauseBreak = 12
	costOfWordBreak   = 25
)

// A word is text that stays on one line.
type word struct {
	text      string
	columns   int
	breakCost float64 // of ending a line or a cue after it
}

// cuesOf divides what was said into cues, with no times yet. A line takes at most so many columns.
func cuesOf(text string, lineLength int) (cues []cue) {
	words := wordsOf(text, lineLength)
	// Going backwards, cost[i] is that of the best division of words[i:], whose first cue has the lines first[i].
	cost := make([]float64, len(words)+1)
	first := make([][][]word, len(words))
	for i := range slices.Backward(words) {
		cost[i] = math.Inf(1)
		for end := i + 1; end <= len(words); end++ {
			lines := wrap(words[i:end], lineLength)
			if lines == nil {
				break
			}
			room := 1 - float64(columnsOf(words[i:end]))/float64(2*lineLength+1)
			total := costOfCue + costOfEmptyCue*room*room + words[end-1].breakCost + cost[end]
			if total < cost[i] {
				cost[i], first[i] = total, lines
			}
		}
	}
	for next := 0; next < len(words); {
		var c cue
		for _, line := range first[next] {
			c.lines = append(c.lines, joinWords(line))
			next += len(line)
		}
		cues = append(cues, c)
	}
	return cues
}

// wrap puts words on one line, or else on two that are alike in length. It returns nil if they need more.
func wrap(words []word, lineLength int) (lines [][]word) {
	if columnsOf(words) <= lineLength {
		return [][]word{words}
	}
	least := math.Inf(1)
	for at := 1; at < len(words); at++ {
		upper, lower := columnsOf(words[:at]), columnsOf(words[at:])
		cost := math.Abs(float64(upper-lower)) + words[at-1].breakCost
		if max(upper, lower) <= lineLength && cost < least {
			least, lines = cost, [][]word{words[:at], words[at:]}
		}
	}
	return lines
}

// columnsOf counts the spaces between the words too.
func columnsOf(words []word) int {
	columns := len(words) - 1
	for _, w := range words {
		columns += w.columns
	}
	return columns
}

func joinWords(words []word) string {
	var texts []string
	for _, w := range words {
		texts = append(texts, w.text)
	}
	return strings.Join(texts, " ")
}

// wordsOf divides text at white space and control characters, so no word holds a line break.
func wordsOf(text string, lineLength int) (words []word) {
	divides := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	fields := strings.FieldsFunc(strings.ToValidUTF8(text, string(utf8.RuneError)), divides)
	for i, field := range fields {
		words = append(words, cutToFit(field, lineLength)...)
		if i+1 < len(fields) {
			words[len(words)-1].breakCost = costBetween(field, fields[i+1])
		}
	}
	return words
}

// cutToFit cuts text that is longer than a line, such as an address or a sentence in Chinese, into whole lines.
func cutToFit(text string, lineLength int) []word {
	pieces := []word{{}}
	for _, r := range text {
		columns := columnsOfRune(r)
		if pieces[len(pieces)-1].columns+columns > lineLength {
			pieces = append(pieces, word{})
		}
		last := &pieces[len(pieces)-1]
		last.text += string(r)
		last.columns += columns
	}
	return pieces
}

func columnsOfRune(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.IsMark(r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// titles end in a full stop, and no sentence does with them.
var titles = []string{"Mr.", "Mrs.", "Ms.", "Dr.", "Prof.", "St."}

// costBetween returns the cost of a break between two words.
func costBetween(before, after string) float64 {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, `"')]’”»`))
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case slices.Contains(titles, before):
		return 2 * costOfWordBreak
	case unicode.Is(unicode.Sentence_Terminal, last) && !unicode.IsLower(next):
		return 0
	case unicode.Is(unicode.Terminal_Punctuation, last) || strings.ContainsRune("…–—", last):
		return costOfClauseBreak
	}
	return costOfWordBreak
}

// shareTime divides a span among cues by their characters. It must have a millisecond for each, which each gets first.
func shareTime(cues []cue, start, end time.Duration) {
	charactersOf := func(c cue) int { return utf8.RuneCountInString(strings.Join(c.lines, " ")) }
	all := 0
	for _, c := range cues {
		all += charactersOf(c)
	}
	spare := (end - start).Milliseconds() - int64(len(cues))
	next, shown := start, 0
	for i := range cues {
		shown += charactersOf(cues[i])
		share := math.Round(float64(spare) * float64(shown) / float64(all))
		cues[i].start = next
		next = start + (time.Duration(share)+time.Duration(i+1))*time.Millisecond
		cues[i].end = next
	}
}
