package pipeline

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/line/property"
)

// A File is one that a pipeline reads or writes.
type File struct {
	// Path is as the user gave it. "-" is standard input, or standard output if it is written.
	Path    string
	Written bool
	// Pattern says that Path may stand for many files, as frame%04d.png and *.mp4 do.
	Pattern bool
	// User is the name of the element that reads or writes it. The pipeline fills it in if it is empty.
	User string
}

// A FileUser has files that the tag "file" cannot describe, such as those that another file names.
type FileUser interface {
	// Files is called once, before Start. It may read from the disk, and leaves any error for Start to report.
	Files() []File
}

// Files returns the files that the pipeline's elements read and write.
func (p *Pipeline) Files() []File {
	p.listFiles.Do(func() {
		for _, n := range p.snapshot() {
			p.files = append(p.files, n.files()...)
		}
	})
	return slices.Clone(p.files)
}

// Files is [Pipeline.Files], for an element that must leave the files of the others alone.
func (h *Host) Files() []File { return h.node.pipeline.Files() }

func (n *node) files() (files []File) {
	for _, p := range property.List(n.element) {
		if path := p.Path(); path != "" {
			files = append(files, File{Path: path, Written: p.File == "write"})
		}
	}
	if user, ok := n.element.(FileUser); ok {
		err := n.guard(func() error {
			files = append(files, user.Files()...)
			return nil
		})
		if err != nil {
			n.pipeline.fail(err)
		}
	}
	for i := range files {
		files[i].User = cmp.Or(files[i].User, n.name)
	}
	return files
}

// CheckFiles refuses a pipeline that would write a file which it also reads, or write one file twice, by whatever
// names. Run checks this itself. A program calls it first if it has files of its own, which it gives as others.
func (p *Pipeline) CheckFiles(others ...File) error {
	files := append(p.Files(), others...)
	if !slices.ContainsFunc(files, func(f File) bool { return f.Written }) {
		return nil
	}
	users := map[fileio.ID]File{}
	for _, file := range files {
		for _, each := range file.expand() {
			id, isFile := fileio.Identify(each.Path, each.Written)
			if !isFile {
				continue
			}
			earlier, known := users[id]
			if !known {
				users[id] = each
			} else if err := conflict(earlier, each); err != nil {
				return err
			}
		}
	}
	return checkPatterns(files)
}

// checkPatterns refuses an output that a numbered one would come to, though neither exists yet.
func checkPatterns(files []File) error {
	outputs := slices.DeleteFunc(files, func(f File) bool { return !f.Written })
	for i, numbered := range outputs {
		if !numbered.Pattern {
			continue
		}
		gives := fileio.Numbered(numbered.Path)
		for j, other := range outputs {
			if j != i && gives(other.Path) {
				return conflict(numbered, other)
			}
		}
	}
	return nil
}

// expand returns a file itself, and for a pattern, each file that matches it now.
func (f File) expand() []File {
	all := []File{f}
	if f.Pattern {
		for _, path := range fileio.Matching(f.Path) {
			all = append(all, File{Path: path, Written: f.Written, User: f.User})
		}
	}
	return all
}

// conflict returns the error, if there is one, of using one file in two ways.
func conflict(first, second File) error {
	if !second.Written {
		first, second = second, first
	}
	name := second.Path
	if fileio.IsStandardOutput(name) {
		name = "standard output"
	}
	switch {
	case !second.Written:
		return nil
	case !first.Written:
		return Invalidf("%s cannot write %s: it is the file that %s reads; write to another",
			second.User, name, first.User)
	case fileio.IsStandardOutput(first.Path) && fileio.IsStandardOutput(second.Path): // they share one position
		return nil
	default:
		return Invalidf("%s cannot write %s: it is the file that %s writes; give each its own",
			second.User, name, first.User)
	}
}

// relativesFiles returns the files of the running pipelines that a branch is joined with.
func (p *Pipeline) relativesFiles() (files []File) {
	root := p
	for root.parent != nil {
		root = root.parent
	}
	p.mu.Lock()
	nodes := root.family()
	p.mu.Unlock()
	listed := map[*Pipeline]bool{p: true}
	for _, n := range nodes {
		if !listed[n.pipeline] {
			listed[n.pipeline] = true
			files = append(files, n.pipeline.Files()...)
		}
	}
	return files
}
