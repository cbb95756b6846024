package models

import (
	"encoding/json"

	"github.com/weft/weft/internal/model/card"
)

// TakesSound reports whether the model's card says so. The model need not have been fetched.
func (m Model) TakesSound() bool {
	var c card.Card
	return json.Unmarshal(m.card, &c) == nil && c.Input.IsSound()
}
