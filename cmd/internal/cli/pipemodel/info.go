package pipemodel

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/model/card"
)

func infoCommand() *cobra.Command {
	var sizes shapes
	var cut cutFlags
	var where engine.Options
	command := &cobra.Command{
		Use:   "info MODEL",
		Short: "Show inputs, outputs, operations, FLOPs, and anything unsupported",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			model, err := cut.load(args[0])
			if err != nil {
				return err
			}
			set, err := engine.InstructionSet()
			if err != nil {
				return err
			}
			out := cli.Columns(command.OutOrStdout())
			fmt.Fprintf(out, "Format: %s\n", model.Format)
			fmt.Fprintf(out, "Instruction set: %s\n", set)
			g, err := sizes.specialize(model, engine.Options{})
			switch {
			case len(model.Unsupported) > 0:
				fmt.Fprintf(out, "Unsupported: %s\n", strings.Join(model.Unsupported, ", "))
			case err != nil && len(sizes) > 0:
				return err
			case err != nil:
				fmt.Fprintf(out, "FLOPs: unknown: %v\n", err)
			default:
				fmt.Fprintf(out, "FLOPs: %s\n", scaled(engine.FLOPs(g)))
			}
			listPorts(out, "Inputs", model.Inputs, g.Inputs)
			listPorts(out, "Outputs", model.Outputs, g.Outputs)
			listOperators(out, model)
			showCard(out, model)
			if where.Device != "" {
				if err := sizes.showPlacement(out, model, where); err != nil {
					_ = out.Flush() // show what is known; the placement's error is the one to report
					return err
				}
			}
			return out.Flush()
		},
	}
	cut.addFlags(command)
	command.Flags().Var(&sizes, "shape", shapesUsage)
	command.Flags().StringVar(&where.Device, "device", "", "show how the model is cut between these devices")
	return command
}

func (s *shapes) specialize(model *graph.Model, where engine.Options) (graph.Graph, error) {
	types, err := s.typesFor(model)
	if err != nil {
		return graph.Graph{}, err
	}
	return engine.Specialize(model, types, where)
}

func (s *shapes) showPlacement(out io.Writer, model *graph.Model, where engine.Options) error {
	g, err := s.specialize(model, where)
	if err != nil {
		return err
	}
	program, err := engine.Compile(g, where)
	if err != nil {
		return err
	}
	summary := program.Summary()
	fmt.Fprintf(out, "\nRuns as: %s\n", summary.Text)
	for _, note := range summary.Notes {
		fmt.Fprintf(out, "  %s\n", note)
	}
	return nil
}

// listPorts shows each declared type, and what it came to if the model could be traced.
func listPorts(out io.Writer, title string, ports []graph.Port, traced []*graph.Node) {
	fmt.Fprintf(out, "\n%s:\n", title)
	for i, port := range ports {
		text := declared(port)
		if i < len(traced) && fmt.Sprint(traced[i].Type) != text {
			text += fmt.Sprintf(", here %v", traced[i].Type)
		}
		if port.Scale != 0 {
			text += fmt.Sprintf(", scale %v, zero %d", float32(port.Scale), port.Zero)
		}
		fmt.Fprintf(out, "  %d\t%s\t%s\n", i, port.Name, text)
	}
}

func listOperators(out io.Writer, model *graph.Model) {
	fmt.Fprintln(out, "\nOperations:")
	mostFirst := func(a, b string) int { return cmp.Or(model.Operators[b]-model.Operators[a], cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(model.Operators), mostFirst) {
		fmt.Fprintf(out, "  %s\t%d\n", name, model.Operators[name])
	}
}

// showCard prints what infer would use in place of a card.
func showCard(out io.Writer, model *graph.Model) {
	if c, err := card.Implied(model); err != nil {
		fmt.Fprintf(out, "\nIt needs a card: %v\n", err)
	} else if !c.IsEmpty() {
		fmt.Fprintf(out, "\nIts metadata implies this card:\n%v\n", c)
	}
}

func scaled(n int64) string {
	if n < 1e6 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%.1f million", float64(n)/1e6)
}
