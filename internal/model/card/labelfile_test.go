package card_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/model/card"
)

const labelsCard = `{"labels": "labels.txt"}`

func TestNumberedLabels(t *testing.T) {
	for text, want := range map[string]string{
		"0 person":                             "person",
		"0 person\n1 traffic light\n":          "person|traffic light",
		"0: person\r\n1:car\r\n":               "person|car",
		"0\tperson\n1\tcar":                    "person|car",
		"0,person\n1,\"tench, a fish\"":        "person|tench, a fish",
		"  0: 'person',\n  1: 'car',":          "person|car",
		"0  person\n1  bicycle\n3  motorcycle": "person|bicycle||motorcycle",
		"\n0 person\n\n1 car":                  "person|car",
		"\"0\",\"person\"\n\"1\",\"car\"":      "person|car",
		"# COCO\n# 2017\n0 person\n1 car":      "person|car",
		"1 car\n0 person":                      "person|car",
		"0 person\n1\n2 car":                   "person||car",
		"1 person\n2 car\n4 bus":               "person|car||bus",
		"1. person\n2. car":                    "person|car",
		"0 7 Up\n1 Cola":                       "7 Up|Cola",
		"0 0\n1 1\n2 2":                        "0|1|2",
	} {
		got, err := read(t, labelsCard, text)
		if err != nil || strings.Join(got.Labels.Names, "|") != want {
			t.Errorf("%q: got %+v, %v; want %q", text, got, err, want)
		}
	}
}

func TestLabelsThatStartWithANumberStayWhole(t *testing.T) {
	for _, text := range []string{
		"7 Up",
		"7 Up\nCola\nFanta",
		"7 Up\n100 Plus",
		"0\n1\n2\n3",
		"1\n2\n3\nA",
		"1 euro\n2 euros",
		"0 fingers\n1 finger\n2 fingers",
		"1 dollar\n25 cents",
		"1 cent\n2 cents\n1 euro\n2 euros",
		"unrated\n1 poor\n2 fair\n3 good",
		"0-2\n4-6\n8-12",
		"0.5 l\n1.5 l",
		"1st\n2nd",
		"0 person\n99999999999 car",
	} {
		got, err := read(t, labelsCard, text)
		if err != nil || strings.Join(got.Labels.Names, "\n") != text {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestDoubtfulNumberedLabelsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"0 person\n1 car\n1 bus":          "lines 2 and 3 both have the number 1",
		"id,name\n0,person\n1,car\n2,bus": `line 1, "id,name", has no number`,
		"0 person\n1 car\nbike\n3 bus":    `line 3, "bike", has no number`,
	} {
		if _, err := read(t, labelsCard, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLabelsFromOneFitTheModel(t *testing.T) {
	plain := []string{"cat", "dog"}
	afterBackground := []string{"", "cat", "dog"}
	for _, c := range []struct {
		head    string
		classes int
		want    []string
	}{
		{"classes", 2, plain},
		{"classes", 3, afterBackground},
		{"yolo-end-to-end", 0, plain},
		{"postprocessed", 0, afterBackground},
		{"postprocessed", 2, plain},
		{"mask", 0, afterBackground},
	} {
		got, err := read(t, fmt.Sprintf(`{"head": {"type": %q}, "labels": "labels.txt"}`, c.head), "1 cat\n2 dog")
		if err != nil {
			t.Fatal(err)
		}
		if names := got.Labels.For(c.classes); !slices.Equal(names, c.want) {
			t.Errorf("%s of %d classes: got %q, want %q", c.head, c.classes, names, c.want)
		}
	}

	fit := func(classes int) (*card.Card, error) {
		c, err := read(t, `{"head": {"type": "postprocessed"}, "labels": "labels.txt"}`, "1 cat\n2 dog")
		if err != nil {
			t.Fatal(err)
		}
		return c, c.FitLabels(&graph.Model{Classes: classes})
	}
	if c, err := fit(2); err != nil || !slices.Equal(c.Labels.Names, plain) {
		t.Errorf("got %q, %v", c.Labels.Names, err)
	}
	if _, err := fit(5); err == nil {
		t.Error("two labels fit five classes")
	}
}
