package vision

import (
	"context"

	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/pipeline"
)

// ChooseModel returns the model that [Infer] would run for a list such as "yolox-nano,objects": the first that is at
// hand or can be fetched, or else the last. It warns of each that it passes over. A single name or path comes back as
// it is. It is for a program that must know the model before it builds a pipeline, as for its labels.
func ChooseModel(ctx context.Context, list string, warn func(message string)) (string, error) {
	return models.Choose(ctx, list, warn)
}

// findModel returns the path of the element's model, which it fetches if need be.
func (e *Infer) findModel(h *pipeline.Host) (string, error) {
	if e.Card != "" && len(models.Choices(e.Model)) > 1 {
		return "", pipeline.Invalidf("a card describes one model, but model is the list %q", e.Model)
	}
	chosen, err := models.Choose(h.Context(), e.Model, func(message string) { h.Log().Warn(message) })
	if err != nil {
		return "", err
	}
	return models.Resolve(h.Context(), chosen)
}
