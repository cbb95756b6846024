// Command gen writes the assembly of package kernel, and the Go declarations and tables that go with it.
//
// Each loop takes one struct by value. Its fields are declared again here; go vet checks that the two agree.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen FOLDER")
	}
	folder := os.Args[1]
	for _, set := range []x86Set{avx2, avx512} {
		if err := writeX86(folder, set); err != nil {
			log.Fatal(err)
		}
	}
	if err := writeNEON(folder); err != nil {
		log.Fatal(err)
	}
}

func writeX86(folder string, set x86Set) error {
	g := newX86(set)
	g.ConstraintExpr("!purego")
	g.declarations.lanes(set.name, set.lanes)
	g.products()
	g.rowProducts()
	g.windows()
	g.elementwise()
	g.conversions()
	if !set.masks {
		g.sample()
		g.transpose()
	}
	file, err := g.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	if set.masks {
		broadcastConstants(file)
	}
	assembly, err := printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, set.name+"_amd64.s"), assembly, 0o644); err != nil {
		return err
	}
	return g.declarations.write(filepath.Join(folder, set.name+"_amd64.go"))
}

func writeNEON(folder string) error {
	g := &neon{}
	g.declarations.lanes("neon", lanes)
	g.epilogues()
	g.products()
	g.rowProducts()
	g.windows()
	g.elementwise()
	g.conversions()
	g.sample()
	if err := os.WriteFile(filepath.Join(folder, "neon_arm64.s"), g.source(), 0o644); err != nil {
		return err
	}
	return g.declarations.write(filepath.Join(folder, "neon_arm64.go"))
}
