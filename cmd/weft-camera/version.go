package main

import "runtime/debug"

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
