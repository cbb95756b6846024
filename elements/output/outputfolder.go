package output

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/sequence"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// An outputFolder is where a sink writes many files. It sees that none replaces another of the same run, or a file that
// the line uses otherwise.
type outputFolder struct {
	host     *pipeline.Host
	location string

	taken     map[string]bool      // the paths that this run, or the job that it resumes, has given out
	lineFiles map[fileio.ID]string // who uses each; it is filled in when first needed
}

func openOutputFolder(h *pipeline.Host, location string) (*outputFolder, error) {
	info, err := os.Stat(location)
	if fileio.IsStandardOutput(location) || err == nil && !info.IsDir() {
		return nil, pipeline.Invalidf("location must be a folder, and %s is not one", location)
	}
	if other := otherWriterOf(h, location); other != "" {
		return nil, pipeline.Invalidf("%s writes to %s too; give each a folder of its own", other, location)
	}
	return newOutputFolder(h, location)
}

// otherWriterOf names another element that writes to a location, which need not exist, or returns "".
func otherWriterOf(h *pipeline.Host, location string) string {
	own := resolved(location)
	for _, file := range h.Files() {
		if file.Written && file.User != h.Name() && resolved(file.Path) == own {
			return file.User
		}
	}
	return ""
}

// newOutputFolder is for a folder that other elements may write in too.
func newOutputFolder(h *pipeline.Host, location string) (*outputFolder, error) {
	if err := os.MkdirAll(location, 0o777); err != nil {
		return nil, fileio.CannotWrite(location, err)
	}
	f := &outputFolder{host: h, location: location, taken: map[string]bool{}}
	for _, kept := range h.KeptFiles() {
		f.taken[comparableName(kept)] = true
	}
	return f, nil
}

// openPictureFolder also refuses a folder in which pictures could replace the inputs, or be read by the next run.
func openPictureFolder(h *pipeline.Host, location string) (*outputFolder, error) {
	own := resolved(location)
	for _, reader := range pipeline.AllUpstream[sequence.FolderReader](h) {
		folder, looksBelow := reader.Folder()
		read := resolved(folder)
		if isWithin(own, read) || looksBelow && isWithin(read, own) {
			return nil, pipeline.Invalidf("pictures in %s would mix with those that are read from %s; "+
				"write to a folder beside that one", location, filepath.Clean(folder))
		}
	}
	return openOutputFolder(h, location)
}

// pathOf takes a name with slashes.
func (f *outputFolder) pathOf(name string) string {
	return filepath.Join(f.location, filepath.FromSlash(name))
}

// claim returns a name for a new file: the stem and the extension, with a number between them if that is taken.
// A file that an earlier run left is replaced, unless the source is live: what a camera showed cannot be had again.
func (f *outputFolder) claim(stem, extension string, isLive bool) (string, error) {
	folder, stem := path.Split(stem)
	for try := 1; ; try++ {
		ending := extension
		if try > 1 {
			ending = fmt.Sprint("-", try, extension)
		}
		name := folder + shortened(stem, ending)
		full := f.pathOf(name)
		_, err := os.Lstat(full)
		exists := err == nil
		if f.taken[comparableName(full)] || exists && isLive {
			continue
		}
		if !isLive {
			f.taken[comparableName(full)] = true
		}
		if exists {
			return name, f.checkIsUnused(full)
		}
		return name, nil
	}
}

func (f *outputFolder) checkIsUnused(full string) error {
	if f.lineFiles == nil {
		f.lineFiles = map[fileio.ID]string{}
		for _, file := range f.host.Files() {
			if id, isFile := fileio.Identify(file.Path, file.Written); isFile {
				f.lineFiles[id] = file.User
			}
		}
	}
	id, isFile := fileio.Identify(full, true)
	if user, isUsed := f.lineFiles[id]; isFile && isUsed {
		const format = "cannot write %s: it is a file that %s uses; choose another folder"
		return pipeline.Fatal(fmt.Errorf(format, full, user))
	}
	return nil
}

// A newFile is one that is to be made of a stream's frames.
type newFile struct {
	stream          buffers.Stream
	isLive          bool
	stem, extension string
}

// create writes a new file, and returns the name that it has claimed.
func (f *outputFolder) create(file newFile, data []byte) (string, error) {
	name, err := f.claim(file.stem, file.extension, file.isLive)
	if err != nil {
		return "", err
	}
	if err := f.host.KeepFile(file.stream, f.pathOf(name)); err != nil {
		return "", err
	}
	return name, f.write(name, data)
}

// write writes or replaces a file. All streams share the disk, so a failure is that of all.
func (f *outputFolder) write(name string, data []byte) error {
	return pipeline.Fatal(fileio.WriteWhole(f.location, filepath.FromSlash(name), data))
}
