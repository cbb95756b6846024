package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/pipeline"
)

// A workerFault is an error that another worker may not meet, such as a missing model or a full disk.
// Any other error is the file's own, or the camera's.
type workerFault struct {
	error
	// path is the file or folder that the worker cannot use, or "" if it cannot run the line at all.
	path path
}

func (f workerFault) Unwrap() error { return f.error }

// These are the phrases of errors that are the worker's fault. They are matched as text, since GStreamer and FFmpeg
// pass on only the text of the system's errors.
var (
	// exhausted errors would fail whatever the worker ran next.
	exhausted = []string{
		"no space left", "quota exceeded", "read-only file system", "too many open files", "cannot allocate memory",
	}
	// local errors may concern one file only.
	local = []string{
		"permission denied", "input/output error", "stale file handle", "file too large",
		"has no decoder for", "missing a plug-in",
	}
)

func mentions(text string, phrases []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

var (
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// pathPart matches the name of a file or folder with the slash before it, or a whole text that has no slash.
	pathPart = regexp.MustCompile(`/?[^/]+`)
)

// withoutUserText returns an error's message without the users' text in it: what it quotes, the line's values, and the
// names of files. So a file that is named "permission denied.ts" is not taken for that error.
func withoutUserText(err error, line string, files ...string) string {
	var parts []string
	for _, text := range slices.Concat(files, textsOf(line)) {
		parts = append(parts, text)
		parts = append(parts, pathPart.FindAllString(text, -1)...)
	}
	slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) })
	message := err.Error()
	for _, part := range parts {
		if mentions(part, exhausted) || mentions(part, local) { // any other could be a piece of the error's own words
			message = strings.ReplaceAll(message, part, "")
		}
	}
	message = quotation.ReplaceAllString(message, "")
	if errno, ok := errors.AsType[syscall.Errno](err); ok { // a value may have been the very same words
		message += ": " + errno.Error()
	}
	return message
}

// textsOf returns the text in a line's properties and variables. A value is split at each placeholder or variable.
func textsOf(line string) (texts []string) {
	for _, v := range valuesIn(line) {
		texts = append(texts, v.spelling)
	}
	isDelimiter := func(r rune) bool { return strings.ContainsRune("${}", r) }
	chains, _ := launch.Parse(line) // a line that is wrong never starts
	for _, item := range slices.Concat(chains...) {
		for _, p := range item.Properties {
			texts = append(texts, strings.FieldsFunc(p.Value, isDelimiter)...)
		}
	}
	return texts
}

// classify returns a named pipeline's error as a [workerFault], if it never began to run, or used up something of the
// worker's. The pipeline is nil if it could not be built.
func classify(err error, p *pipeline.Pipeline, line string) error {
	if !hasStarted(p) || mentions(withoutUserText(err, line), exhausted) {
		return workerFault{error: err}
	}
	return err
}

func hasStarted(p *pipeline.Pipeline) bool { return p != nil && p.Stats().Started }

// classify returns the error of one file of a batch as a [workerFault], if another worker might succeed. The fault has
// a path where it concerns only that file or folder, so that the worker still takes the rest of the batch.
// The pipeline is nil if it could not be built, and draft is the value that {output} had.
func (job fileJob) classify(err error, p *pipeline.Pipeline, draft string) error {
	input := string(job.Input)
	message := withoutUserText(err, job.Line, input, string(job.Output))
	switch {
	case errors.Is(err, syscall.ENAMETOOLONG), job.Unreadable && mentionsFile(err, input):
		return err // it would fail anywhere
	case !job.Unreadable && !isReadable(job.Input): // the submitter could read it, so a share may not be mounted
		return workerFault{err, firstMissing(job.Input)}
	case mentions(message, exhausted):
		return workerFault{error: err}
	case hasStarted(p) && (mentions(message, local) || isOfSinkOrDevice(err, p)):
		return workerFault{err, job.Input}
	case hasStarted(p), strings.Contains(err.Error(), input+": "): // such as "cannot read INPUT: it is empty"
		return err
	case mentionsFile(err, input), mentionsFile(err, draft): // such as a missing {input}.zones.json
		return workerFault{err, job.Input}
	}
	return workerFault{error: err} // the line did not start, as when its model is missing
}

// mentionsFile reports whether an error has a file's name in it, of which it may quote only the start.
func mentionsFile(err error, file string) bool {
	const longestQuote = 80
	return strings.Contains(err.Error(), file[:min(len(file), longestQuote)])
}

// isOfSinkOrDevice reports whether an element failed that needs a broker, a GPU or the like, and not the input.
func isOfSinkOrDevice(err error, p *pipeline.Pipeline) bool {
	failure, ok := errors.AsType[*pipeline.Error](err)
	if !ok || errors.Is(err, pipeline.ErrInvalid) {
		return false
	}
	switch p.Element(failure.Element).(type) {
	case pipeline.Sink, pipeline.Traced:
		return true
	}
	return false
}

func isReadable(name path) bool {
	info, err := os.Stat(string(name))
	if err != nil || !info.Mode().IsRegular() { // opening a pipe could wait for ever
		return err == nil
	}
	file, err := os.Open(string(name))
	if err != nil {
		return false
	}
	_ = file.Close()
	return true
}

// firstMissing returns the outermost folder of a path that cannot be found, or else the path itself.
// Where a share is not mounted, that covers all of its files.
func firstMissing(name path) path {
	for {
		parent := filepath.Dir(string(name))
		if parent == string(name) || exists(parent) {
			return name
		}
		name = path(parent)
	}
}

// contains reports whether a name is the path, or is under it.
func (p path) contains(name path) bool {
	relative, err := filepath.Rel(string(p), string(name))
	return p != "" && err == nil && filepath.IsLocal(relative)
}
