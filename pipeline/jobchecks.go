package pipeline

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/progress"
)

// withAllDownstream returns the node, and then those that it feeds, by name. It leaves out what the planner added.
func (n *node) withAllDownstream() []*node {
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	below := slices.SortedFunc(n.reach(downwards, nil), func(a, b *node) int { return strings.Compare(a.name, b.name) })
	below = slices.DeleteFunc(below, func(other *node) bool { return other.reason != "" })
	return append([]*node{n}, below...)
}

// resumersAmong takes a source and all that it feeds. It returns the sinks, or the reason why they cannot resume.
func resumersAmong(nodes []*node) (sinks []*node, _ error) {
	source, p := nodes[0], nodes[0].pipeline
	files := p.Files()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, n := range nodes[1:] {
		writes := slices.ContainsFunc(files, func(f File) bool { return f.Written && f.User == n.name })
		isResumer := n.isSink() && is[Resumer](n.element)
		holdsToTheEnd := is[Flusher](n.element) && !is[StreamEnder](n.element) && !n.rule.has(PerSource)
		switch {
		case len(n.originsBefore()) > 1 || n.pipeline != p:
			return nil, Invalidf("it cannot resume, as other sources feed %s too; give %s a line of its own",
				n.name, source.name)
		case !isResumer && (n.isSink() || n.rule.has(MayEnd) || writes):
			return nil, Invalidf("it cannot resume, as %s would lose what the earlier run gave it; "+
				"jsonsink, datasetsink, cropsink, photosink and subtitlesink can resume", n.name)
		case holdsToTheEnd:
			return nil, Invalidf("it cannot resume, as %s may hold a file's buffers until the line ends; "+
				"that element needs an EndStream, or the trait PerSource", n.name)
		case isResumer:
			sinks = append(sinks, n)
		}
	}
	// A line that resumes is run again under the same names, which would cost another source its outputs.
	for _, n := range p.nodes {
		if n.isSource() && n != source {
			return nil, Invalidf("it cannot resume, as %s is a second source; give %s a line of its own",
				n.name, source.name)
		}
	}
	return sinks, nil
}

// contentsKey begins the name of a setting that is a file's contents.
const contentsKey = "the file "

// settingsOf returns a digest of each property of a source and all that it feeds, and of each model, card and the
// like that those read. Digests keep any secret out of the progress file.
func settingsOf(nodes []*node, progressFile string) progress.Settings {
	settings := progress.Settings{}
	for _, n := range nodes {
		settings[n.name] = n.kind
		for _, p := range property.List(n.element) {
			if p.Path() != progressFile { // which may be renamed
				settings[n.name+"'s "+p.Name] = digestOf(strings.NewReader(p.String()))
			}
		}
	}
	for _, file := range nodes[0].pipeline.Files() {
		_, isOfJob := settings[file.User]
		if !isOfJob || file.Written || file.User == nodes[0].name {
			continue
		}
		if _, isFile := fileio.Identify(file.Path, false); !isFile {
			continue
		}
		if contents, err := os.Open(file.Path); err == nil { // its element reports the error
			settings[contentsKey+file.Path] = digestOf(contents)
			contents.Close()
		}
	}
	return settings
}

func digestOf(contents io.Reader) string {
	digest := sha256.New()
	_, _ = io.Copy(digest, contents) // a part has another digest than the whole, which is safe
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

// adoptSettings refuses to mix the results of two different lines.
func adoptSettings(file *progress.File, name string, now progress.Settings) error {
	before, hasResults := file.Settings()
	if !hasResults {
		return file.SetSettings(now)
	}
	both := maps.Clone(now)
	maps.Copy(both, before)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		// A named model is fetched only after the first run has come here.
		isUnknown := strings.HasPrefix(key, contentsKey) && (before[key] == "" || now[key] == "")
		if before[key] != now[key] && !isUnknown {
			return Invalidf("%s has the results of another line: %s has changed; "+
				"change that back, or remove %[1]s to start again", name, key)
		}
	}
	if maps.Equal(both, before) {
		return nil
	}
	return file.SetSettings(both)
}
