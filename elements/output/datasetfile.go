package output

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// A datasetFile is a file that grows frame by frame. It is opened anew for each write, as there may be thousands.
type datasetFile struct {
	name string // as the user knows it

	// Bytes go to one of these.
	stream *fileio.Output // standard output, a pipe or a device
	path   string         // a draft, or else the file itself

	final string   // the path that a draft gets once it is whole
	lock  *os.File // keeps other runs from the draft, which has the same name in each
}

// createDatasetFile starts a file that appears, in place of any earlier one, only when it is finished.
func createDatasetFile(h *pipeline.Host, name string) (*datasetFile, error) {
	f, err := growDatasetFile(h, name)
	if err != nil || f.stream != nil {
		return f, err
	}
	f.final = f.path
	f.path = fileio.DraftOf(f.final)
	if err := f.lockDraft(); err != nil {
		return nil, err
	}
	if err := f.empty(); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *datasetFile) lockDraft() error {
	draft, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	if !fileio.TryLock(draft) {
		draft.Close()
		return errAnotherRun(f.name)
	}
	f.lock = draft
	return nil
}

func errAnotherRun(name string) error {
	return fmt.Errorf("another run is writing %s; wait for it to end, or choose another name", name)
}

func (f *datasetFile) unlock() {
	if f.lock != nil {
		f.lock.Close()
		f.lock = nil
	}
}

// growDatasetFile adds to a file under its own name, for a camera, whose results must be there before it ends.
func growDatasetFile(h *pipeline.Host, name string) (_ *datasetFile, err error) {
	f := &datasetFile{name: name}
	if fileio.IsStream(name) {
		f.stream, err = fileio.Create(h.Context(), name, h.Aborted())
		return f, err
	}
	f.path = resolved(name)
	return f, fileio.CannotWrite(name, os.MkdirAll(filepath.Dir(f.path), 0o777))
}

// checkKeepsCameras refuses to replace a file in a live line: what a camera showed cannot be had again.
func checkKeepsCameras(h *pipeline.Host, name string) error {
	if info, err := os.Stat(name); h.Live() && err == nil && info.Size() > 0 && !fileio.IsStream(name) {
		return pipeline.Invalidf("%s exists, and a line with a live source replaces no results; "+
			"remove it, or choose another name", name)
	}
	return nil
}

// Write writes all of the bytes, or on an error none.
func (f *datasetFile) Write(data []byte) (int, error) {
	if f.stream == nil {
		return len(data), fileio.CannotWrite(f.name, fileio.AppendWhole(f.path, data))
	}
	if _, err := f.stream.Write(data); err != nil {
		return 0, err
	}
	return len(data), f.stream.Flush()
}

// empty takes back what has been written, unless a reader has it already.
func (f *datasetFile) empty() error {
	if f.stream != nil {
		return nil
	}
	return fileio.CannotWrite(f.name, os.WriteFile(f.path, nil, 0o666))
}

func (f *datasetFile) finish() error {
	if f.final == "" {
		return nil
	}
	if err := fileio.Sync(f.path); err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	f.unlock() // Windows renames no file that is open
	if err := os.Rename(f.path, f.final); err != nil {
		return fileio.CannotWrite(f.name, err)
	}
	f.final = ""
	return nil
}

func (f *datasetFile) close() {
	if f.stream != nil {
		f.stream.Close()
	}
	f.unlock()
	if f.final != "" {
		os.Remove(f.path)
	}
}
