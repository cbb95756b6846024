package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/pipeline"
)

// recordings gives one attempt's sinks names that no file has yet. Most sinks empty their file when they start, or
// number their files from zero, and in a fleet they start again whenever a pipeline moves.
//
// A name that is taken gets the attempt's number: door.ts becomes door-7.ts, and door-%05d.ts becomes door-7-%05d.ts.
type recordings struct {
	attempt int64
	// drafts is a batch's folder for {output}, which is new for each attempt. It is empty for a named pipeline.
	drafts path
	// reserved are the empty files that keep another worker from choosing the same names.
	reserved []string
}

// defaultLocations are where GStreamer's sinks write if the line does not say.
var defaultLocations = map[string][]launch.Property{
	"multifilesink": {{Name: "location", Value: "%05d"}},
	"hlssink":       {{Name: "location", Value: "segment%05d.ts"}, {Name: "playlist-location", Value: "playlist.m3u8"}},
	"hlssink2":      {{Name: "location", Value: "segment%05d.ts"}, {Name: "playlist-location", Value: "playlist.m3u8"}},
}

// build makes a line's pipeline, with the variables of this process. Call release once it has run.
func (r *recordings) build(line string, values placeholders) (*pipeline.Pipeline, error) {
	chains, err := parseOnWorker(line, values)
	if err != nil {
		return nil, pipeline.Invalidf("%w", err)
	}
	for _, chain := range chains {
		for i, item := range chain {
			for _, p := range defaultLocations[kindOf(item)] {
				if valueOf(item, p.Name) == "" {
					chain[i].Properties = append(chain[i].Properties, p)
				}
			}
		}
	}
	p, err := pipeline.Parse(formatLine(chains))
	if err != nil {
		return nil, err
	}
	if err := p.CheckFiles(); err != nil { // before renaming, which would hide two sinks that share a file
		return nil, err
	}
	if slices.ContainsFunc(slices.Concat(chains...), resumes) { // its sinks write all of their results again
		return p, nil
	}
	for _, chain := range chains {
		for i := range chain {
			r.rename(&chain[i], p.Files())
		}
	}
	return pipeline.Parse(formatLine(chains))
}

func resumes(item launch.Item) bool {
	return kindOf(item) == "multifilesrc" && valueOf(item, "resume") != ""
}

// rename changes each of an element's properties that names a file which it would overwrite.
func (r *recordings) rename(item *launch.Item, files []pipeline.File) {
	if kindOf(*item) == "dashsink" {
		r.renameDASH(item)
	}
	for i, p := range item.Properties {
		found := slices.IndexFunc(files, func(f pipeline.File) bool { return f.Written && f.Path == p.Value })
		if found < 0 || p.Name == "name" || !r.startsAfresh(*item, p) || r.drafts.contains(path(p.Value)) {
			continue
		}
		isSeries := files[found].Pattern && fileio.NumberVerb.MatchString(p.Value)
		name := p.Value
		for try := 1; !r.reserve(*item, name, isSeries); try++ {
			name = withTag(p.Value, r.tag(try), isSeries)
		}
		item.Properties[i].Value = name
	}
}

// startsAfresh reports whether an element would lose what an earlier run has recorded in a property's file.
func (r *recordings) startsAfresh(item launch.Item, p launch.Property) bool {
	switch kindOf(item) {
	case "zones": // its state is there to be continued
		return false
	case "clipsink", "cropsink", "photosink": // they find free names themselves
		return false
	case "datasetsink": // and so does this one, where it writes a folder
		format := valueOf(item, "format")
		isFolder := format == "yolo" || format == "mot" && !strings.EqualFold(filepath.Ext(p.Value), ".txt")
		return !isFolder
	case "jsonsink": // in a named pipeline it adds to its file
		return r.drafts != ""
	case "countsink": // it continues its table
		return false
	case "filesink":
		return !slices.Contains([]string{"true", "yes", "t", "1"}, strings.ToLower(valueOf(item, "append")))
	case "multifilesink": // without a number, it keeps only the latest picture
		return fileio.NumberVerb.MatchString(p.Value) || valueOf(item, "next-file") != ""
	case "hlssink", "hlssink2": // players must find the playlist, which lists only the latest segments unless told to
		return p.Name != "playlist-location" || valueOf(item, "playlist-length") == "0"
	}
	return true
}

// tag returns "7" for the first try of attempt 7, and then "7-2", since attempts start afresh under a new name.
func (r *recordings) tag(try int) string {
	if try == 1 {
		return strconv.FormatInt(r.attempt, 10)
	}
	return fmt.Sprintf("%d-%d", r.attempt, try)
}

// withTag puts a tag before the number of a series, so that the files still sort by time, or else before the ending.
func withTag(name, tag string, isSeries bool) string {
	folder, base := filepath.Split(name)
	if verb := fileio.NumberVerb.FindStringIndex(base); isSeries && verb != nil {
		return folder + base[:verb[0]] + tag + "-" + base[verb[0]:]
	}
	ending := filepath.Ext(base)
	return folder + strings.TrimSuffix(base, ending) + "-" + tag + ending
}

// reserve creates a file, or the first of a series. It reports false if the name is taken.
// Any other trouble is left for the sink to report.
func (r *recordings) reserve(item launch.Item, name string, isSeries bool) bool {
	if isSeries {
		if len(fileio.Matching(name)) > 0 {
			return false
		}
		first, _ := strconv.Atoi(valueOf(item, "index") + valueOf(item, "start-index"))
		name = fileio.WithNumber(name, first)
	}
	if isStream(name) {
		return true
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return !errors.Is(err, fs.ErrExist)
	}
	_ = file.Close()
	r.reserved = append(r.reserved, name)
	return true
}

// isStream reports whether a name is a pipe, a device or a file that the worker has open, none of which holds a
// recording.
func isStream(name string) bool {
	return fileio.IsStream(name) || name == "/dev/stderr" || strings.HasPrefix(name, "/dev/fd/")
}

// renameDASH gives dashsink, which chooses its segments' names itself, a folder inside one that has a recording.
func (r *recordings) renameDASH(item *launch.Item) {
	root := valueOf(*item, "mpd-root-path")
	manifest := cmp.Or(valueOf(*item, "mpd-filename"), "dash.mpd")
	if !exists(filepath.Join(root, manifest)) {
		return
	}
	for try := 1; ; try++ {
		folder := filepath.Join(root, r.tag(try))
		if err := os.Mkdir(folder, 0o777); !errors.Is(err, fs.ErrExist) {
			item.Properties = append(item.Properties, launch.Property{Name: "mpd-root-path", Value: folder})
			return
		}
	}
}

// release removes the reserved files that have stayed empty, as they do each time that a pipeline fails to start.
func (r *recordings) release() {
	for _, name := range r.reserved {
		if info, err := os.Stat(name); err == nil && info.Size() == 0 {
			_ = os.Remove(name) // an empty file does no harm if it stays
		}
	}
}
