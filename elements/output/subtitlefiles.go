package output

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// subtitleFiles gives each file or camera that reaches a subtitlesink a file of its own.
type subtitleFiles struct {
	host     *pipeline.Host
	location string

	// If the location has placeholders, files are in a folder, and a pattern gives their names from there.
	folder  *outputFolder
	pattern string
	names   *frameNamer

	// Otherwise there is only one.
	only  *datasetFile
	owner string // whose cues it has, once any buffer has come
}

const (
	filePlaceholder = "{file}"
	timePlaceholder = "{time}"
)

func openSubtitleFiles(h *pipeline.Host, location, base string) (_ *subtitleFiles, err error) {
	f := &subtitleFiles{host: h, location: location}
	if err := f.checkLocation(); err != nil {
		return nil, err
	}
	first := placeholder.FindStringIndex(location)
	if first == nil {
		if checkKeepsCameras(h, location) != nil {
			return nil, pipeline.Invalidf("%s exists, and a line with a live source replaces no results; "+
				"remove it, or put {time} in location", location)
		}
		f.only, err = growDatasetFile(h, location)
		return f, err
	}
	folder, _ := filepath.Split(location[:first[0]])
	f.pattern = filepath.ToSlash(location[len(folder):])
	f.names = newFrameNamer(h, base)
	f.folder, err = newOutputFolder(h, cmp.Or(folder, "."))
	return f, err
}

// checkLocation refuses one that cannot keep the line's inputs apart, as far as they are known.
func (f *subtitleFiles) checkLocation() error {
	used := placeholder.FindAllString(f.location, -1)
	for _, name := range used {
		if !slices.Contains([]string{sourcePlaceholder, filePlaceholder, timePlaceholder}, name) {
			return pipeline.Invalidf("location has %s, but takes only {source}, {file} and {time}", name)
		}
	}
	if other := otherWriterOf(f.host, f.location); other != "" && used != nil {
		return pipeline.Invalidf("%s writes to %s too; give each its own", other, f.location)
	}
	if f.host.InJob() && fileio.IsStream(f.location) {
		return pipeline.Invalidf("a line that resumes needs files for its subtitles, and %s is not one", f.location)
	}
	if slices.Contains(used, filePlaceholder) {
		return nil
	}
	reads := map[string]int{}
	for _, file := range mediaFilesOf(f.host) {
		reads[file.User]++
		if reads[file.User] > 1 {
			return pipeline.Invalidf("%s reads several files, and each needs subtitles of its own; "+
				"put {file} in location, as in subtitles/{file}.srt", file.User)
		}
	}
	if sources, _ := f.host.SourceNames(); len(sources) > 1 && !slices.Contains(used, sourcePlaceholder) {
		return pipeline.Invalidf("several sources feed it, and each needs subtitles of its own; " +
			"put {source} in location, as in subtitles/{source}.srt")
	}
	return nil
}

// create takes the first buffer of a file or camera, and returns an empty file for its cues.
func (f *subtitleFiles) create(b *buffers.Buffer) (*datasetFile, error) {
	file, err := f.claim(b)
	if err != nil {
		return nil, err
	}
	if err := f.host.KeepFile(b.Stream, file.name); err != nil {
		return nil, err
	}
	return file, pipeline.Fatal(file.empty())
}

func (f *subtitleFiles) claim(b *buffers.Buffer) (*datasetFile, error) {
	input := cmp.Or(b.File, b.Source)
	if f.only != nil {
		if f.owner != "" {
			return nil, fmt.Errorf("%s has the subtitles of %s, so it cannot take those of %s; "+
				"put {source} or {file} in location", f.location, f.owner, input)
		}
		f.owner = input
		return f.only, nil
	}
	from := f.names.nameOf(b)
	fill := strings.NewReplacer(
		sourcePlaceholder, safeFileName(b.Source),
		filePlaceholder, string(from.Stem),
		timePlaceholder, time.Now().Format(clipTimeLayout),
	).Replace
	extension := path.Ext(f.pattern)
	if placeholder.MatchString(extension) {
		extension = ""
	}
	stem := fill(strings.TrimSuffix(f.pattern, extension))
	name, err := f.folder.claim(stem, extension, from.isLive)
	if err != nil {
		return nil, err
	}
	if name != stem+extension {
		f.host.Log().Info(fmt.Sprintf("the subtitles of %s are in %s", input, f.folder.pathOf(name)))
	}
	return growDatasetFile(f.host, f.folder.pathOf(name))
}

func (f *subtitleFiles) close() {
	if f.only != nil {
		f.only.close()
	}
}
