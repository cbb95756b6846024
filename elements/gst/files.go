//go:build cgo

package gst

import (
	"net/url"
	"strings"

	"github.com/weft/weft/pipeline"
)

// files returns those that the members read and write. GStreamer's elements name them in properties such as
// "location", "playlist-location" and "uri".
func (d *design) files() (files []pipeline.File) {
	for _, n := range d.members {
		file := pipeline.File{User: n.name, Written: n.kind.is("Sink", "Muxer")}
		if n.kind.name == "fdsrc" || n.kind.name == "fdsink" {
			file.Path = "-"
			if fd := n.property("fd"); fd != "" {
				file.Path = "/dev/fd/" + fd
			}
			files = append(files, file)
		}
		file.Pattern = n.kind.name != "filesrc" && n.kind.name != "filesink"
		for _, p := range n.Properties {
			file.Path = pathIn(p.Name, p.Value)
			if file.Path != "" {
				files = append(files, file)
			}
		}
	}
	return files
}

// pathIn returns the path that a property holds, or "".
func pathIn(property, value string) string {
	if !strings.HasSuffix(property, "location") && property != "uri" {
		return ""
	}
	if !strings.Contains(value, "://") {
		return value
	}
	if address, err := url.Parse(value); err == nil && address.Scheme == "file" {
		return address.Path
	}
	return ""
}

// Files implements [pipeline.FileUser].
func (f *Filter) Files() []pipeline.File {
	if f.err != nil {
		return nil
	}
	return f.design.files()
}

// Files implements [pipeline.FileUser]. Only the first inlet of a bin reports them.
func (s *Sink) Files() []pipeline.File {
	if s.err != nil || s.inlet > 0 {
		return nil
	}
	return s.bin.files()
}

// Files implements [pipeline.FileUser]. If a bin has no inlet, its first outlet reports them.
func (s *Source) Files() []pipeline.File {
	if s.err != nil || s.outlet > 0 || len(s.bin.inlets) > 0 {
		return nil
	}
	return s.bin.files()
}

func (a *standaloneSink) Files() []pipeline.File { return a.bin.files() }
