// Package cli holds what the commands share: their version, how they report errors, and their exit codes.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/internal/model/models"
)

// Main runs a command, and exits: with 0, with 2 if it was wrongly written, or with 1 if it failed.
func Main(root *cobra.Command) {
	limitGarbage()
	preloadForONNXRuntime()
	drain := spoolMessages()
	code := execute(root)
	drain()
	os.Exit(code)
}

func execute(root *cobra.Command) (exitCode int) {
	console.Stderr.Name = root.Name()
	models.Announce = showDownload
	root.SilenceErrors, root.SilenceUsage = true, true
	AddVersion(root)

	understood := false // cobra checks flags and arguments before it calls this hook
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	console.Stderr.Errorf("%s", strings.TrimSpace(err.Error()))
	if !understood {
		help := command.CommandPath() + " --help"
		fmt.Fprintf(console.Stderr.Out, "Usage: %s\nSee %q for more.\n", command.UseLine(), help)
	}
	_, misused := errors.AsType[misuse](err)
	if misused || !understood {
		return 2
	}
	return 1
}

// Misuse marks an error as a mistake in the command's arguments, for which the exit code is 2.
func Misuse(err error) error { return misuse{err} }

type misuse struct{ error }

// Columns returns a writer that lines up tab-separated text when it is flushed.
func Columns(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
