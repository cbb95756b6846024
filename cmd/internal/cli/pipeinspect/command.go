// Package pipeinspect is the command pipe-inspect.
package pipeinspect

//go:generate go test -run TestReferenceIsCurrent -update

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/pipeline"
)

// Command returns the command, which describes whatever elements are registered.
func Command() *cobra.Command {
	var devices, checks bool
	var cameras cameraSearch
	command := &cobra.Command{
		Use:     "pipe-inspect [flags] [ELEMENT]",
		Long:    "Lists the elements that a launch line can use, or shows the properties and formats of one.",
		Example: cameraExamples,
		Args: func(command *cobra.Command, args []string) error {
			if checks && !devices {
				return cli.Misuse(errors.New("--check needs --devices"))
			}
			if cameras.isWanted || checks {
				return nil
			}
			if command.Flags().Changed("user") || command.Flags().Changed("wait") {
				return cli.Misuse(errors.New("--user and --wait need --cameras"))
			}
			return cobra.MaximumNArgs(1)(command, args)
		},
		ValidArgsFunction: completeElement,
		RunE: func(command *cobra.Command, args []string) error {
			out := cli.Columns(command.OutOrStdout())
			switch {
			case cameras.isWanted:
				err := cameras.run(command.Context(), out, args)
				return errors.Join(out.Flush(), err)
			case checks:
				err := checkDecoders(command.Context(), out, args)
				return errors.Join(out.Flush(), err)
			case devices:
				listDevices(out)
			case len(args) == 0:
				list(out)
			default:
				if err := inspect(out, args[0]); err != nil {
					return cli.Misuse(err)
				}
			}
			return out.Flush()
		},
	}
	command.Flags().BoolVar(&devices, "devices", false, "list the devices that can run models or decode video")
	command.Flags().BoolVar(&checks, "check", false,
		"with --devices: decode made clips on each hardware decoder, or on those named, and compare with software")
	cameras.addFlags(command.Flags())
	command.MarkFlagsMutuallyExclusive("devices", "cameras")
	return command
}

func completeElement(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, kind := range pipeline.Kinds() {
		names = append(names, cobra.CompletionWithDesc(kind.Name, kind.Doc))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func inspect(out io.Writer, name string) error {
	kind, err := pipeline.KindNamed(name)
	if err == nil {
		show(out, describe(kind))
	} else if pipeline.RegisteredFramework() != nil {
		err = showForeign(out, name)
	}
	return err
}

func list(out io.Writer) {
	for _, family := range families() {
		fmt.Fprintln(out, family[0].family)
		for _, e := range family {
			fmt.Fprintf(out, "  %-16s %s\n", e.Name, e.summary())
		}
		fmt.Fprintln(out)
	}
	fmt.Fprint(out, `"pipe-inspect ELEMENT" shows the properties and formats of one. `)
	fmt.Fprintln(out, "Any other name is looked up in GStreamer.")
}

func show(out io.Writer, e element) {
	fmt.Fprintf(out, "%s (%s)\n\n%s\n\n", e.Name, e.family, strings.ReplaceAll(e.Doc, "\t", "    "))
	for _, f := range e.formats {
		fmt.Fprintf(out, "%s:\t%s\n", f.side, strings.ReplaceAll(f.what, "; ", "\n\t"))
	}
	if len(e.properties) > 0 {
		fmt.Fprintln(out, "\nProperties:")
	}
	for _, p := range e.properties {
		fmt.Fprintf(out, "  %s\t%s\n\t%s\n", p.Name, p.Doc, values(p))
	}
}
