package output

import (
	"regexp"
	"strings"
	"unicode"
)

// byteOrderMark tells Excel that a file is UTF-8.
const byteOrderMark = "\ufeff"

// A csvRow has the cells that are not empty, by column.
type csvRow map[string]string

// cellsOf returns a row in the order of the columns. Each cell is either shared with other rows, or its own.
func cellsOf(columns []string, shared, own csvRow) []string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = shared[column] + own[column]
	}
	return cells
}

// formulaStarts make a spreadsheet compute a cell. Some take the full-width forms too.
const formulaStarts = "=+-@＝＋－＠"

// asText puts an apostrophe wherever a spreadsheet could take text for the start of a formula: at the start of the
// cell, and after a semicolon, tab or line end, at which it may be set to split cells.
func asText(text string) string {
	var cell strings.Builder
	mayStartCell := true
	for _, r := range text {
		if mayStartCell && strings.ContainsRune(formulaStarts, r) {
			cell.WriteByte('\'')
		}
		isPadding := unicode.IsSpace(r) || r == '"'
		mayStartCell = strings.ContainsRune(";\t\r\n", r) || mayStartCell && isPadding
		cell.WriteRune(r)
	}
	return cell.String()
}

// valueWord matches a word that a spreadsheet takes for part of a number, date or time, as in 1e5, Mar 1 and 9 am.
var valueWord = regexp.MustCompile(`(?i)^(january|february|march|april|june|july|august|september|october|` +
	`november|december|jan|feb|mar|apr|may|jun|jul|aug|sept|sep|oct|nov|dec|am|pm|[aept])$`)

// asName is asText for a name. It also puts an apostrophe before one that a spreadsheet would turn into a value, such
// as 007, 1/2 or true. The result is one line of UTF-8, so a CSV reader gives it back unchanged.
func asName(name string) string {
	cell := asText(strings.Map(spaceForControl, name))
	if strings.HasPrefix(cell, "'") || !looksLikeValue(cell) {
		return cell
	}
	return "'" + cell
}

func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func looksLikeValue(text string) bool {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return true
	}
	isErrorValue := strings.HasPrefix(text, "#") // as #N/A is
	if isErrorValue {
		return true
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !valueWord.MatchString(word) {
			return false
		}
	}
	return strings.ContainsFunc(text, unicode.IsDigit)
}
