package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/weft/weft/infer/tensor"
)

// A layer has a row of weights, and a bias, for each label.
type layer struct {
	labels        []string
	weights, bias tensor.Tensor
}

// featuresOf makes one row of a model's first output.
func featuresOf(outputs []tensor.Tensor) tensor.Tensor {
	return tensor.Reshape(tensor.Astype(outputs[0], tensor.Float32), 1, -1)
}

func (l *layer) save(folder string) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	labels, _ := json.Marshal(l.labels) // strings never fail
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "labels.json"), labels, 0o600),
		tensor.Save(filepath.Join(folder, "weights.npy"), l.weights),
		tensor.Save(filepath.Join(folder, "bias.npy"), l.bias),
	)
}

func (l *layer) load(folder string) error {
	labels, err := os.ReadFile(filepath.Join(folder, "labels.json"))
	if err != nil {
		return err
	}
	l.weights, err = tensor.Load(filepath.Join(folder, "weights.npy"))
	if err != nil {
		return err
	}
	l.bias, err = tensor.Load(filepath.Join(folder, "bias.npy"))
	if err != nil {
		return err
	}
	return json.Unmarshal(labels, &l.labels)
}
