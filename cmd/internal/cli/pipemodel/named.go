package pipemodel

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/text/spelling"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the models that can be used by name",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			out := cli.Columns(command.OutOrStdout())
			fmt.Fprintln(out, "NAME\tSIZE\tLICENCE\tCACHED\tFINDS")
			for _, m := range models.List() {
				cached := "no"
				if _, ok := models.Cached(m.Name); ok {
					cached = "yes"
				}
				megabytes := float64(m.Size()) / 1e6
				fmt.Fprintf(out, "%s\t%.1f MB\t%s\t%s\t%s\n", m.Name, megabytes, m.Licence, cached, m.Summary)
			}
			return out.Flush()
		},
	}
}

func pullCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "pull NAME[,NAME...]",
		Short:     "Fetch a named model, or the first of a list that can be had, say its licence, and print its path",
		Args:      cobra.ExactArgs(1),
		ValidArgs: models.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			warn := func(message string) { console.Stderr.Printf("warning: %s", message) }
			name, err := interruptibly(func(ctx context.Context) (string, error) {
				return models.Choose(ctx, args[0], warn)
			})
			if err != nil {
				return err
			}
			m, ok := models.Named(name)
			if !ok {
				return cli.Misuse(fmt.Errorf("no model is named %q%s", name, spelling.Hint(name, models.Names())))
			}
			console.Stderr.Printf("%s finds %s. Its licence is %s", m.Name, m.Summary, m.Licence)
			path, err := interruptibly(m.Pull)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), path)
			}
			return err
		},
	}
}
