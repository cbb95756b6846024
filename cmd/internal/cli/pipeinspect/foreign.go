package pipeinspect

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/weft/weft/pipeline"
)

// showForeign describes one of GStreamer's elements, briefly.
func showForeign(out io.Writer, name string) error {
	d, err := pipeline.RegisteredFramework().Describe(name)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s (GStreamer)\n\n%s\n\n", d.Name, d.Summary)
	side := func(title string, media []string) {
		if media != nil {
			fmt.Fprintf(out, "%s:\t%s\n", title, cmp.Or(strings.Join(media, "\n\t"), "any format"))
		}
	}
	side("Takes", d.Takes)
	side("Gives", d.Gives)
	if len(d.Properties) > 0 {
		fmt.Fprintln(out, "\nProperties:")
	}
	for _, p := range d.Properties {
		fmt.Fprintf(out, "  %s\t%s\n\t%s\n", p.Name, strings.Join(strings.Fields(p.Doc), " "), p.Values)
	}
	fmt.Fprintf(out, "\n\"gst-inspect-1.0 %s\" shows more.\n", d.Name)
	return nil
}
