package pipefleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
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
		Short: "Shows each pipeline's state, worker and frames, and the cameras that are away",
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
		cause := s.Error
		for _, source := range s.Sources {
			if source.Error == cause { // its own row has it
				cause = ""
			}
		}
		row := fmt.Sprintf("%s\t%s\t%s\t%d\t%d\t%s", name, s.State, worker, s.Attempt, s.Frames, onOneLine(cause))
		fmt.Fprintln(table, strings.TrimSuffix(row, "\t"))
		printSources(table, name, s.Sources)
	}
	return table.Flush()
}

func printSources(table io.Writer, pipeline string, sources map[string]fleet.SourceStatus) {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		s := sources[name]
		cause := onOneLine(s.Error)
		if s.LoginRefused {
			cause += "; it is not tried again until the next apply"
		}
		fmt.Fprintf(table, "%s/%s\t%s\t-\t-\t-\t%s\n", pipeline, onOneLine(name), s.State, cause)
	}
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
