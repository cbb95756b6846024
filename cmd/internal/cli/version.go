package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// AddVersion gives a command the flag --version.
func AddVersion(root *cobra.Command) {
	root.Version = version()
	root.Flags().Bool("version", false, "print the version and the commit") // cobra's own would take -v too
}

// version is what Go recorded of the source. Between releases it ends in the commit, also after "go install".
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(unknown)"
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return info.Main.Version + ", commit " + setting.Value
		}
	}
	return info.Main.Version
}
