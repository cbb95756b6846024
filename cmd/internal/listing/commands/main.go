//go:build listing

// Commands prints the listing of "flags" or of "elements", for scripts/api. Each line is one promise.
// The build tag keeps it out of "go install ./cmd/...".
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/cli/pipefleet" //nolint:depguard // it lists that command too
	"github.com/weft/weft/cmd/internal/cli/pipeinspect"
	"github.com/weft/weft/cmd/internal/cli/pipelaunch"
	"github.com/weft/weft/cmd/internal/cli/pipemodel"
	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/pipeline"
)

func main() {
	if os.Args[1] == "elements" {
		for _, kind := range pipeline.Kinds() {
			listElement(kind)
		}
		return
	}
	roots := []*cobra.Command{pipefleet.Command(), pipeinspect.Command(), pipelaunch.Command(), pipemodel.Command()}
	for _, root := range roots {
		cli.AddVersion(root)
		listCommand(root)
	}
}

func listCommand(command *cobra.Command) {
	name := command.CommandPath()
	fmt.Println(name + strings.TrimPrefix(strings.Replace(command.Use, " [flags]", "", 1), command.Name()))
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		fmt.Printf("%s --%s: %s%s\n", name, flag.Name, flag.Value.Type(), clause("default", flag.DefValue))
		if flag.Shorthand != "" {
			fmt.Printf("%s --%s is also -%s\n", name, flag.Name, flag.Shorthand)
		}
	})
	for _, sub := range command.Commands() {
		listCommand(sub)
	}
}

// listElement prints an element's lines. What a later version may add, such as a pad or a choice, has a line of its
// own. Bounds and "required" are part of the property's line, so that adding one shows as a breaking change.
func listElement(kind pipeline.Kind) {
	e := kind.New()
	fmt.Println(kind.Name)
	for _, pad := range pipeline.RuleOf(e).Pads {
		fmt.Println(kind.Name + "." + pad)
	}
	for _, p := range property.List(e) {
		name, values := kind.Name+" "+p.Name, p.Type()
		for i, choice := range p.Choices {
			values = "choice"
			fmt.Printf("%s=%s, or %d\n", name, choice, i)
		}
		if p.Live {
			fmt.Println(name, "is live")
		}
		if p.Required {
			values += ", required"
		}
		values += clause("at least", p.Min) + clause("at most", p.Max) + clause("default", p.Default)
		fmt.Println(name + ": " + values)
	}
}

func clause(words, value string) string {
	if value == "" {
		return ""
	}
	return ", " + words + " " + value
}
