package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/weft/weft/pipeline"
)

// A part of a batch is one workflow. These keep it far within Temporal's limits, which are 2,000 pending activities,
// 51,200 events, 50 MB of history and 2 MB a payload.
const (
	maxFilesInPart = 100
	maxBytesInPart = 256 << 10
)

// A Batch is a line, and the files that it is yet to run on.
type Batch struct {
	// Missing counts the files that lack an output, and Present the rest.
	Missing, Present int

	parts   []filesJob
	written outputs
}

// NewBatch checks a line, and finds the inputs whose outputs are missing. An output has the same path in the folder out
// as its input has in base, or else from the root. An error in the line or the names wraps [pipeline.ErrInvalid].
func NewBatch(line, base, out string, inputs []string) (*Batch, error) {
	written, err := checkBatchLine(line)
	if err != nil {
		return nil, pipeline.Invalidf("%w", err)
	}
	if err := refuseSecretInputs(inputs); err != nil {
		return nil, pipeline.Invalidf("%w", err)
	}
	files, err := pair(base, out, inputs)
	if err != nil {
		return nil, err
	}
	if err := checkClashes(files, written); err != nil {
		return nil, pipeline.Invalidf("%w", err)
	}
	var missing []file
	for _, f := range files {
		if !written.exist(f.Output) {
			f.Unreadable = !isReadable(f.Input)
			missing = append(missing, f)
		}
	}
	out, err = filepath.Abs(out)
	if err != nil {
		return nil, err
	}
	return &Batch{
		Missing: len(missing),
		Present: len(files) - len(missing),
		parts:   split(line, path(out), missing),
		written: written,
	}, nil
}

func checkBatchLine(line string) (outputs, error) {
	live, err := check(line, placeholders{"input": "input", "output": "output"})
	if err != nil {
		return nil, err
	}
	written, err := outputsOf(line)
	if err == nil && live {
		err = errors.New(`the line has a live source, so it would never end; use "pipe-fleet apply"`)
	}
	return written, err
}

// pair names each input's output. That depends on no other input, so that a run on more files, or fewer, agrees.
func pair(base, out string, inputs []string) (files []file, err error) {
	here, err := filepath.Abs(".")
	if err != nil {
		return nil, err
	}
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(here, name)
	}
	base, out = absolute(base), absolute(out)
	seen := map[string]bool{}
	for _, input := range inputs {
		input = absolute(input)
		if seen[input] {
			continue
		}
		seen[input] = true
		name, err := filepath.Rel(base, input)
		if err != nil || !filepath.IsLocal(name) || name == "." {
			name = strings.TrimPrefix(input, filepath.VolumeName(input))
		}
		files = append(files, file{Input: path(input), Output: path(filepath.Join(out, name))})
	}
	return files, nil
}

// checkClashes refuses an output that would be taken for done because something else has its name.
func checkClashes(files []file, written outputs) error {
	owners := map[path]path{} // for an output, the input that it comes from; for an input, ""
	for _, f := range files {
		owners[f.Input] = ""
	}
	for _, f := range files {
		for _, o := range written {
			name := f.Output + path(o.suffix)
			owner, taken := owners[name]
			if taken && owner == "" {
				return fmt.Errorf("%s would be both an input and an output; give --out a folder of its own", name)
			}
			if taken && owner != f.Input {
				const message = "%s and %s would both write %s; give --base a folder that holds both"
				return fmt.Errorf(message, owner, f.Input, name)
			}
			owners[name] = f.Input
		}
	}
	return nil
}

// split divides a batch's files into parts, each small enough for one workflow.
func split(line string, out path, files []file) (parts []filesJob) {
	size := 0 // of the last part's payloads
	for _, f := range files {
		payload, _ := json.Marshal(fileJob{line, out, f}) // it is all text
		size += len(payload)
		if parts == nil || size > maxBytesInPart || len(parts[len(parts)-1].Files) == maxFilesInPart {
			parts = append(parts, filesJob{Line: line, Out: out})
			size = len(payload)
		}
		last := &parts[len(parts)-1]
		last.Files = append(last.Files, f)
	}
	return parts
}
