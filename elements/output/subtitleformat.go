package output

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A subtitleFormat is how SRT or WebVTT writes cues.
type subtitleFormat struct {
	header       string
	numbersCues  bool
	decimalPoint string
	escape       func(text string) string
}

// subtitleFormats has them by extension.
var subtitleFormats = map[string]subtitleFormat{
	"srt": {numbersCues: true, decimalPoint: ",", escape: escapeSRT},
	"vtt": {header: "WEBVTT\n\n", decimalPoint: ".", escape: escapeVTT},
}

// textOf takes a cue's number, from 1.
func (f subtitleFormat) textOf(c cue, number int) string {
	var text strings.Builder
	if f.numbersCues {
		fmt.Fprintln(&text, number)
	}
	fmt.Fprintln(&text, f.timestamp(c.start), "-->", f.timestamp(c.end))
	fmt.Fprintln(&text, f.escape(strings.Join(c.lines, "\n")))
	return text.String() + "\n"
}

// timestamp gives the hours as many digits as they need.
func (f subtitleFormat) timestamp(t time.Duration) string {
	hours := int64(t / time.Hour)
	minutes := int64(t % time.Hour / time.Minute)
	seconds := int64(t % time.Minute / time.Second)
	return fmt.Sprintf("%02d:%02d:%02d%s%03d", hours, minutes, seconds, f.decimalPoint, t.Milliseconds()%1000)
}

// wordJoiner is a character that shows as nothing.
const wordJoiner = "\u2060"

var (
	// FFmpeg, and the players that use it, take \N, \n and \h for white space in either format.
	backslashCode = regexp.MustCompile(`\\([Nnh{}])`)
	entity        = regexp.MustCompile(`&(#?\w+;)`)

	vttMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Those players hide whatever is in braces, such as {\an8}, so the wide braces stand in for them.
	srtMarkup = strings.NewReplacer("{", "｛", "}", "｝", "-->", "--"+wordJoiner+">")
)

func breakBackslashCodes(text string) string {
	return backslashCode.ReplaceAllString(text, `\`+wordJoiner+"$1")
}

func escapeVTT(text string) string { return breakBackslashCodes(vttMarkup.Replace(text)) }

// escapeSRT breaks up whatever some player takes for markup. The format has no escapes, and most players would show
// an entity as it is written.
func escapeSRT(text string) string {
	if strings.Contains(text, ">") { // without one there is no tag
		text = strings.ReplaceAll(text, "<", "<"+wordJoiner)
	}
	text = entity.ReplaceAllString(text, "&"+wordJoiner+"$1")
	return breakBackslashCodes(srtMarkup.Replace(text))
}
