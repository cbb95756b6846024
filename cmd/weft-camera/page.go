package main

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
)

//go:embed page
var page embed.FS

// pageVersion is a digest of the page's files. It is in the address of each script and style, so that a browser can
// keep them for good, and still gets new ones with a new app. There are too many to ask for at each visit.
var pageVersion = sync.OnceValue(func() string {
	digest := sha256.New()
	_ = fs.WalkDir(page, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files can always be read
		contents, _ := page.ReadFile(name) // a folder has none
		digest.Write(contents)
		return nil
	})
	return fmt.Sprintf("%x", digest.Sum(nil)[:6])
})

// servePage answers with index.html, whose "assets/" stands for the folder of this version.
func servePage(w http.ResponseWriter, r *http.Request) {
	if name, isAsset := strings.CutPrefix(r.URL.Path, "/"+pageVersion()+"/"); isAsset {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
		http.ServeFileFS(w, r, page, path.Join("page", name))
		return
	}
	if r.URL.Path != "/" && r.URL.Path != "/index.html" {
		http.NotFound(w, r)
		return
	}
	index, _ := page.ReadFile("page/index.html")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	fmt.Fprint(w, strings.ReplaceAll(string(index), `"assets/`, `"`+pageVersion()+"/"))
}
