// Source lists what Weft's source promises, for scripts/api. It runs at the top of the checkout.
//
//	source TAGS FOLDER   writes json.txt, routes.txt and the camera app's flags.txt
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/weft/weft"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: source TAGS FOLDER")
	}
	if err := list(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// A tree is the module's packages, by their folders.
type tree map[string]*packages.Package

func list(tags, folder string) error {
	config := &packages.Config{Mode: packages.LoadSyntax, BuildFlags: []string{"-tags=" + tags}}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		return err
	}
	if packages.PrintErrors(loaded) > 0 {
		return errors.New("the source does not compile")
	}
	t := tree{}
	for _, p := range loaded {
		t[strings.TrimPrefix(p.PkgPath, module+"/")] = p
	}
	for name, listing := range map[string]string{"json": t.fields(), "routes": t.routes(), "flags": t.cameraFlags()} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name+".txt"), []byte(listing), 0o666))
	}
	return err
}
