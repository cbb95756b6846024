// Package labellist reads lists of labels that may hold commas themselves. A launch line divides a list at every
// comma, so classes="Glass, Smoke detector, smoke alarm" has three items for two labels.
package labellist

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/text/spelling"
)

// itemsOf returns those that a launch line makes of a label.
func itemsOf(label string) []string {
	items := strings.Split(label, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

func startsWith(items, first []string) bool {
	return len(first) <= len(items) && slices.Equal(items[:len(first)], first)
}

// Contains reports whether a list has a label, in one item or in several.
func Contains(items []string, label string) bool {
	if slices.Contains(items, label) {
		return true
	}
	if !strings.Contains(label, ",") {
		return false
	}
	own := itemsOf(label)
	for i := range items {
		if startsWith(items[i:], own) {
			return true
		}
	}
	return false
}

// Rejoin returns a list in which the items that make up a known label are one again.
func Rejoin(items, known []string) (labels []string) {
	for len(items) > 0 {
		label, count := items[0], 1
		for _, candidate := range known {
			if own := itemsOf(candidate); len(own) > count && startsWith(items, own) {
				label, count = candidate, len(own)
			}
		}
		labels = append(labels, label)
		items = items[count:]
	}
	return labels
}

// Hint is [spelling.Hint], which also finds a label by one of its items.
func Hint(typed string, known []string) string {
	labelOf := map[string]string{}
	var items []string
	for _, label := range slices.Backward(known) {
		for _, item := range append(itemsOf(label), label) {
			labelOf[item] = label
			items = append(items, item)
		}
	}
	nearest := spelling.Nearest(typed, items)
	if nearest == "" || slices.Contains(known, nearest) {
		return spelling.Hint(typed, known)
	}
	return spelling.Hint(labelOf[nearest], known)
}
