package vision

import (
	"cmp"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

// Files implements [pipeline.FileUser]: the model, its card, and the files of weights and labels that those name.
func (e *Infer) Files() (files []pipeline.File) {
	var paths []string
	cardPath := e.Card
	isFile := fileio.IsRegular(e.Model) // or else it is a name from "pipe-model list"
	if isFile {
		cardPath = cmp.Or(e.Card, card.Beside(e.Model))
	}
	c := peekCard(cardPath)
	if isFile {
		paths = append(paths, e.Model)
		e.file, _ = engine.LoadCut(e.Model, c.Cut()) // kept, so that Start finds it loaded
	}
	if e.file != nil {
		paths = append(paths, e.file.WeightFiles...)
	}
	paths = append(paths, cardPath, c.LabelsFile(cardPath))
	for _, path := range paths {
		if path != "" {
			files = append(files, pipeline.File{Path: path})
		}
	}
	return files
}

// peekCard reads a card before the element starts. It returns an empty one if it cannot.
func peekCard(cardPath string) *card.Card {
	if !fileio.IsRegular(cardPath) { // a pipe can be read only once
		return &card.Card{}
	}
	c, err := card.Read(cardPath)
	if err != nil {
		return &card.Card{}
	}
	return c
}
