//go:build opencv

package opencv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/elements/internal/framing"
)

// containers holds FFmpeg's name for each, by extension. OpenCV does not say which it has found.
var containers = map[string]string{
	".mp4": "mov", ".m4v": "mov", ".mov": "mov", ".mkv": "matroska", ".webm": "matroska", ".avi": "avi", ".flv": "flv",
	".ts": "mpegts", ".mts": "mpegts", ".m2ts": "mpegts", ".mpg": "mpeg", ".wmv": "asf", ".ogv": "ogg",
}

// checkWhole reports a file whose container shows that it is cut or damaged. To OpenCV, that is an end like any other.
func checkWhole(name string) error {
	scanner := framing.NewScanner(containers[strings.ToLower(filepath.Ext(name))])
	info, err := os.Stat(name)
	if scanner == nil || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for data := make([]byte, 64<<10); scanner.Wanted() < info.Size(); {
		offset := scanner.Wanted()
		n, err := file.ReadAt(data, offset)
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: %w", name, err)
		}
		scanner.Scan(offset, data[:n])
	}
	ending := scanner.Finish(info.Size())
	for _, fault := range scanner.Faults() {
		if !fault.Doubtful && !fault.BetweenSegments {
			return fmt.Errorf("%s: it is damaged: %s", name, fault.Cause)
		}
	}
	if ending.Truncated || ending.Short || ending.MediaEnd > info.Size() {
		return fmt.Errorf("%s: it is cut short", name)
	}
	return nil
}
