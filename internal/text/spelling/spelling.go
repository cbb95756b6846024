// Package spelling suggests what a user meant to type.
package spelling

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that the typed one is most likely a typo for, or "".
func Nearest(typed string, known []string) (nearest string) {
	best := utf8.RuneCountInString(typed)/3 + 2
	if len(typed) > 100 {
		return ""
	}
	for _, name := range slices.Sorted(slices.Values(known)) {
		if distance := editDistance(strings.ToLower(typed), strings.ToLower(name)); distance < best {
			nearest, best = name, distance
		}
	}
	return nearest
}

// editDistance counts the edits from one word to another. Two letters that changed places count as one.
func editDistance(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	letters := func(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
	if distance == 2 && slices.Equal(letters(a), letters(b)) {
		return 1
	}
	return distance
}

// maxListed is the most names that are worth reading in an error.
const maxListed = 24

// Hint returns the end of an error about an unknown name: the nearest known one, or else all of them, if they are few.
func Hint(typed string, known []string) string {
	if nearest := Nearest(typed, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > maxListed {
		return ""
	}
	return "; the choices are " + strings.Join(known, ", ")
}
