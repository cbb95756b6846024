package kernel

import (
	"strings"
	"testing"
)

func TestACapRulesOutTheSetsAfterIt(t *testing.T) {
	best := portable
	for _, limit := range sets {
		if limit.present {
			best = limit
		}
		if got, err := bestSet(strings.ToUpper(limit.name)); got != best || err != nil {
			t.Errorf("capped at %s: got %s and %v, want %s", limit.name, got.name, err, best.name)
		}
	}
	if got, err := bestSet(""); got != best || err != nil {
		t.Errorf("with no cap: got %s and %v, want %s", got.name, err, best.name)
	}
}

func TestAnUnknownCapIsRefused(t *testing.T) {
	_, err := bestSet("sse9")
	if err == nil || !strings.Contains(err.Error(), `WEFT_CPU is "sse9", but must be one of portable`) {
		t.Errorf("got %v", err)
	}
}

func TestEveryTileDividesTheTableOfRows(t *testing.T) {
	for _, set := range sets {
		for _, family := range set.products {
			for _, tile := range family.tiles {
				if RowGrain%tile.rows != 0 {
					t.Errorf("%s has a tile of %d rows", set.name, tile.rows)
				}
			}
		}
	}
}
