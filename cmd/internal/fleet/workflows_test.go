package fleet

import (
	"log/slog"
	"testing"

	sdk "go.temporal.io/sdk/worker"
)

// The histories are from "temporal workflow show -o json". Users' servers hold their like, so keep them as they are.
func TestStoredHistoriesReplay(t *testing.T) {
	replayer := sdk.NewWorkflowReplayer()
	registerWorkflows(replayer)
	for _, name := range []string{"testdata/pipeline.json", "testdata/batch.json"} {
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(errorsOnly{slog.Default()}, name); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
