package pipeinspect

import (
	"fmt"
	"io"
	"strings"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/interop"
)

func listDevices(out io.Writer) {
	fmt.Fprintln(out, "For models (infer device=...):")
	for _, kind := range device.Names() {
		found, err := device.Find(kind)
		if err != nil {
			found = append(found, fmt.Sprintf("%s\tnot available: %v", kind, err))
		}
		fmt.Fprintln(out, strings.Join(found, "\n"))
	}
	if interop.FFmpeg() == nil {
		return
	}
	fmt.Fprintln(out, "\nFor decoding (decodebin device=...):")
	for _, d := range interop.FFmpeg().List() {
		if d.Err != nil {
			fmt.Fprintf(out, "%s\tnot available: %v\n", d.Name, d.Err)
		} else {
			fmt.Fprintf(out, "%s\tmay decode %s; --check tries it\n", d.Name, strings.Join(d.Codecs, ", "))
		}
	}
}
