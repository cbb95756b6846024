package pipefleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/fleet"
)

func statusCommand(c *connection) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Shows each pipeline's state, worker and frames",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return c.with(command.Context(), func(f *fleet.Fleet) error {
				all, err := f.Status(command.Context())
				if err != nil {
					return err
				}
				if asJSON {
					return json.NewEncoder(os.Stdout).Encode(map[string]any{"pipelines": all})
				}
				return printStatus(all)
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, `print {"pipelines":{"NAME":{"state","worker","frames"}}}`)
	return command
}

func printStatus(all map[string]fleet.Status) error {
	table := cli.Columns(os.Stdout)
	fmt.Fprintln(table, "PIPELINE\tSTATE\tWORKER\tATTEMPT\tFRAMES")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		s := all[name]
		worker := cmp.Or(s.Worker, "-")
		errorOnOneLine := strings.Join(strings.Fields(s.Error), " ")
		row := fmt.Sprintf("%s\t%s\t%s\t%d\t%d\t%s", name, s.State, worker, s.Attempt, s.Frames, errorOnOneLine)
		fmt.Fprintln(table, strings.TrimSuffix(row, "\t"))
	}
	return table.Flush()
}
