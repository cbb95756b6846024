package card

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/strictjson"
	"github.com/weft/weft/internal/text/textfile"
)

// Beside returns where a model's card lies, unless the user says otherwise.
func Beside(model string) string { return strings.TrimSuffix(model, filepath.Ext(model)) + ".json" }

// Read reads a card, and the file of labels that it may name.
func Read(path string) (*Card, error) {
	text, err := textfile.Read(path, limit.Card)
	if err != nil {
		return nil, fmt.Errorf("reading the card: %w", err)
	}
	c := &Card{}
	err = strictjson.UnmarshalChecking(text, c, c.check)
	if err == nil && c.Labels.file != "" {
		err = c.readLabels(c.LabelsFile(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Cut returns the nodes that the card names as the model's inputs and outputs.
func (c *Card) Cut() graph.Cut { return graph.Cut{Inputs: c.Inputs, Outputs: c.Outputs} }

// FileAt returns the path of a file that the card at a path names. It is "" for no name.
func FileAt(path, name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(path), name)
}

// LabelsFile returns the path of the file of labels that the card at a path names, or "" if it names none.
func (c *Card) LabelsFile(path string) string { return FileAt(path, c.Labels.file) }

func (c *Card) readLabels(name string) error {
	text, err := textfile.Read(name, limit.Card)
	if err != nil {
		return fmt.Errorf("reading the labels: %w", err)
	}
	if c.Head.Type == "ctc" {
		c.Labels.Names = splitCharacters(text)
	} else if err := c.Labels.parse(text); err != nil {
		return fmt.Errorf("reading the labels: %s: %w", name, err)
	}
	if len(c.Labels.Names) == 0 {
		return fmt.Errorf("reading the labels: %s is empty", name)
	}
	if c.Head.reservesClassZero() {
		c.Labels.Names = c.Labels.For(len(c.Labels.Names) + 1)
	}
	return nil
}
