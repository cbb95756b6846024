package pipemodel

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine/answer"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func checkCommand() *cobra.Command {
	var where runFlags
	var within tolerance
	command := &cobra.Command{
		Use:   "check MODEL DIR",
		Short: "Run on DIR's input_N, and compare with its output_N",
		Long: "Runs on DIR's input_N, and compares with its output_N. A file may also have the name of its input or " +
			"output. Each value must be within atol + rtol * |expected|.",
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if least := min(within.absolute, within.relative); least < 0 || math.IsNaN(least) {
				return cli.Misuse(errors.New("--atol and --rtol must be numbers of at least 0"))
			}
			model, err := where.load(args[0])
			if err != nil {
				return err
			}
			want, err := readTensors(args[1], "output", model.Outputs)
			if err != nil {
				return err
			}
			got, err := where.runOn(model, args[1])
			if err != nil {
				return err
			}
			return within.report(command.OutOrStdout(), model, got, want)
		},
	}
	where.addFlags(command)
	flags := command.Flags()
	flags.Float64Var(&within.relative, "rtol", 1e-3, "the difference allowed, as a share of the expected value")
	flags.Float64Var(&within.absolute, "atol", 1e-4, "the difference allowed on top of that")
	flags.BoolVar(&within.answers, "answers", false,
		"compare top classes and detected boxes, as suits a quantised model")
	return command
}

type tolerance struct {
	absolute, relative float64
	answers            bool
}

// report prints a line for each output, and fails unless all match.
func (t tolerance) report(w io.Writer, model *graph.Model, got, want []array.Array) error {
	out := cli.Columns(w)
	answers := answer.Compare(model, got, want)
	quantised := isQuantised(model)
	failed := 0
	widest := 0.0 // the greatest spread of an output that failed
	for i, port := range model.Outputs {
		finding, ok := t.compare(got[i], want[i])
		if a, judged := answers[i]; judged && t.answers {
			finding, ok = a.Finding, a.Agrees
		} else if judged && quantised && !ok {
			finding += "; " + a.Finding
		}
		verdict := "ok"
		if !ok {
			verdict = "FAIL"
			failed++
			widest = max(widest, spread(want[i]))
		}
		fmt.Fprintf(out, "%s\toutput_%d\t%s\t%v\t%s\n", verdict, i, port.Name, got[i].Type, finding)
	}
	if err := out.Flush(); err != nil || failed == 0 {
		return err
	}
	const cause = "; engines round a quantised model differently"
	advice := ""
	switch {
	case !quantised || t.answers:
	case len(answers) > 0:
		advice = cause + ", so compare what it concludes, with --answers"
	case widest > 0:
		advice = cause + fmt.Sprintf(", and --atol %.3g would allow a tenth of the expected range", widest/10)
	}
	return fmt.Errorf("%d of %d outputs do not match%s", failed, len(got), advice)
}

func isQuantised(model *graph.Model) bool {
	for name := range model.Operators {
		if strings.Contains(name, "uantizeLinear") || name == "QUANTIZE" {
			return true
		}
	}
	hasScale := func(port graph.Port) bool { return port.Scale != 0 }
	return slices.ContainsFunc(model.Inputs, hasScale) || slices.ContainsFunc(model.Outputs, hasScale)
}

// spread returns the distance from the least value to the greatest.
func spread(a array.Array) float64 {
	least, greatest := math.Inf(1), math.Inf(-1)
	for i := range a.Len() {
		least, greatest = min(least, a.Float(i)), max(greatest, a.Float(i))
	}
	return greatest - least
}

// compare tells of the worst difference: the largest of those that are out of tolerance, or else the largest of all.
func (t tolerance) compare(got, want array.Array) (finding string, ok bool) {
	if !got.Equal(want.Type) {
		return fmt.Sprintf("expected %v", want.Type), false
	}
	var largest, worst float64
	var wrong, worstAt int
	for i := range got.Len() {
		expected := want.Float(i)
		d := difference(got.Float(i), expected)
		largest = max(largest, d)
		if math.IsInf(d, 0) || d > t.absolute+t.relative*math.Abs(expected) {
			wrong++
			if d > worst {
				worst, worstAt = d, i
			}
		}
	}
	if wrong == 0 {
		return fmt.Sprintf("worst difference %.3g", largest), true
	}
	return fmt.Sprintf("worst difference %.3g at %v: got %.7g, expected %.7g; %d of %d values are out of tolerance",
		worst, position(got.Shape, worstAt), got.Float(worstAt), want.Float(worstAt), wrong, got.Len()), false
}

// difference is 0 for two NaNs or two equal infinities, and infinite between a NaN and anything else.
func difference(a, b float64) float64 {
	switch {
	case a == b || math.IsNaN(a) && math.IsNaN(b):
		return 0
	case math.IsNaN(a) || math.IsNaN(b):
		return math.Inf(1)
	}
	return math.Abs(a - b)
}

func position(shape array.Shape, offset int) array.Shape {
	index := make(array.Shape, len(shape))
	for axis, size := range slices.Backward(shape) {
		index[axis], offset = offset%size, offset/size
	}
	return index
}
