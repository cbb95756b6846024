package main

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

func compare(before, after string) error {
	var modules []*apidiff.Module
	for _, file := range []string{before, after} {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			return err
		}
		m, err := moduleOf(archive)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		modules = append(modules, m)
	}
	return apidiff.ModuleChanges(modules[0], modules[1]).TextIncompatible(os.Stdout, false)
}

func moduleOf(archive *txtar.Archive) (*apidiff.Module, error) {
	r, m := reader{archive, map[string]*types.Package{}}, &apidiff.Module{Path: module}
	for _, file := range archive.Files {
		p, err := r.Import(file.Name)
		if err != nil {
			return nil, err
		}
		m.Packages = append(m.Packages, p)
	}
	return m, nil
}

// A reader type-checks a listing.
type reader struct {
	archive *txtar.Archive
	checked map[string]*types.Package
}

var standard = importer.Default()

func (r reader) Import(imported string) (*types.Package, error) {
	if r.checked[imported] != nil {
		return r.checked[imported], nil
	}
	text := r.textOf(imported)
	if text == nil {
		return standard.Import(imported)
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, imported, text, 0)
	if err != nil {
		return nil, err
	}
	r.checked[imported], err = (&types.Config{Importer: r, IgnoreFuncBodies: true}).Check(imported, positions, []*ast.File{file}, nil)
	return r.checked[imported], err
}

// textOf returns nil for a package of the standard library. Of any other that is not listed, apidiff needs only the types' names.
func (r reader) textOf(imported string) []byte {
	for _, file := range r.archive.Files {
		if file.Name == imported {
			return file.Data
		}
	}
	if !strings.Contains(imported, ".") {
		return nil
	}
	name := path.Base(imported)
	used := regexp.MustCompile(`\b`+name+`\.[A-Z]\w*`).FindAllString(string(txtar.Format(r.archive)), -1)
	slices.Sort(used)
	text := []byte("package " + name)
	for _, qualified := range slices.Compact(used) {
		text = fmt.Appendf(text, "; type %s struct{}", strings.TrimPrefix(qualified, name+"."))
	}
	return text
}
