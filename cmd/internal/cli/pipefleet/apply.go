package pipefleet

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/fleet"
)

func applyCommand(c *connection) *cobra.Command {
	const door = "rtspsrc name=door location=${" + fleet.VariablePrefix + "DOOR}" +
		" ! decodebin ! preprocess ! infer ! nms ! mqttsink"
	var heartbeat period
	command := &cobra.Command{
		Use:   "apply FILE",
		Short: "Keeps exactly the pipelines in a file running",
		Long: "Starts the pipelines that are new in FILE, restarts the changed, stops the removed, " +
			`and leaves the rest alone.
It also restarts those in which a camera has refused its password, which nothing else tries again.
If any line is wrong, nothing changes. The file is JSON:

  {"pipelines": {"door": "` + door + `"}}`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			wanted, err := fleet.ReadManifest(args[0])
			if err != nil {
				return markMisuse(err)
			}
			ctx := command.Context()
			return c.with(ctx, func(f *fleet.Fleet) error {
				report := func(name, change string) { fmt.Printf("%-9s  %s\n", change, name) }
				err := f.Apply(ctx, wanted, time.Duration(heartbeat), report)
				if err == nil && len(wanted) > 0 {
					warnIfUnattended(ctx, f)
				}
				return err
			})
		},
	}
	command.Flags().Var(&heartbeat, "heartbeat", heartbeatUsage+" (default: the fleet's, which is 1s at first)")
	return command
}
