// Package models fetches the models that can be asked for by name, and keeps them with their cards in the user's cache.
package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/cache"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/text/spelling"
)

// Default names the detector that is used where none is chosen.
const Default = "objects"

// A Model is some files that others publish, and a card that Weft has for them.
type Model struct {
	Name, Summary, Licence string

	files []file // the first is the network, and the card names any others
	card  []byte
	// isSplit says that there are several networks, so that only the card can stand for the whole.
	isSplit bool
}

// A file is published at an address, in an npm package, or in both.
type file struct {
	name   string // in the cache
	size   int64
	sha256 string
	url    string
	npm    packed
}

// Size returns the bytes in all of its files.
func (m Model) Size() (size int64) {
	for _, f := range m.files {
		size += f.size
	}
	return size
}

// List returns the named models.
func List() []Model { return slices.Clone(named) }

// Names returns the name of each.
func Names() (names []string) {
	for _, m := range named {
		names = append(names, m.Name)
	}
	return names
}

// Named returns the model that has a name.
func Named(name string) (Model, bool) {
	i := slices.IndexFunc(named, func(m Model) bool { return m.Name == name })
	if i < 0 {
		return Model{}, false
	}
	return named[i], true
}

// Resolve returns the path of a model's file. A name from [List] is fetched on first use, unless a file has that name.
// Anything else is a path, and comes back as it is, unless it looks like a slip for a name.
func Resolve(ctx context.Context, nameOrPath string) (path string, err error) {
	m, isNamed, err := lookUp(nameOrPath)
	switch {
	case err != nil:
		return "", err
	case !isNamed:
		return nameOrPath, refuseCard(nameOrPath)
	case m.isSplit:
		const problem = `the model %q is several networks, which the element transcribe runs together; ` +
			`to use one alone, give its file, which "pipe-model pull %[1]s" fetches`
		return "", fmt.Errorf(problem, m.Name)
	}
	return m.Pull(ctx)
}

// refuseCard says what to do if a card is given for a model.
func refuseCard(path string) error {
	if !strings.EqualFold(filepath.Ext(path), ".json") || !fileio.IsRegular(path) {
		return nil
	}
	c, err := card.Read(path)
	switch {
	case err != nil:
		return nil //nolint:nilerr // it is no card, so whoever loads it will say what it is
	case c.Encoder != "":
		const problem = "%s is the card of several networks, which the element transcribe runs together; " +
			"to use one alone, give its file, such as %s"
		return fmt.Errorf(problem, path, card.FileAt(path, c.Encoder))
	}
	return fmt.Errorf("%s is a card; give the file of the model that it describes", path)
}

// ResolveCard is Resolve for a speech recogniser, whose card stands for all its files.
func ResolveCard(ctx context.Context, nameOrPath string) (path string, err error) {
	m, isNamed, err := lookUp(nameOrPath)
	switch {
	case !isNamed:
		return nameOrPath, err
	case !m.isSplit:
		return "", fmt.Errorf("the model %q is no speech recogniser; the element infer runs it", m.Name)
	}
	return m.Pull(ctx)
}

// lookUp reports whether a named model is meant, rather than a file.
func lookUp(nameOrPath string) (m Model, isNamed bool, err error) {
	m, ok := Named(nameOrPath)
	info, err := os.Stat(nameOrPath)
	if ok && (err != nil || info.IsDir()) {
		return m, true, nil
	}
	near := spelling.Nearest(nameOrPath, Names())
	looksLikePath := strings.ContainsAny(nameOrPath, `./\`)
	if near != "" && errors.Is(err, fs.ErrNotExist) && !looksLikePath {
		const problem = "cannot read the model %s: %w; did you mean %q?"
		return m, false, fmt.Errorf(problem, nameOrPath, errors.Unwrap(err), near)
	}
	return m, false, nil
}

// Cached returns the path of a named model, if a sound copy is in the cache. It uses no network.
func Cached(name string) (path string, ok bool) {
	m, ok := Named(name)
	if !ok {
		return "", false
	}
	folder, err := cache.Path(cacheFolder)
	if err != nil || len(m.missingFrom(folder)) > 0 || m.placeCard(folder) != nil {
		return "", false
	}
	return m.pathIn(folder), true
}
