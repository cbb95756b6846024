//go:build opencv

package opencv

import (
	"os"
	"path/filepath"
	"testing"

	"gocv.io/x/gocv"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/test/phototest"
	"github.com/weft/weft/pipeline"
)

func TestPhotosLookAsInImread(t *testing.T) {
	for name, data := range phototest.Photos(t) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			looksAsInImread(t, path)
		})
	}
}

func TestPhotosThatOpenCVWrites(t *testing.T) {
	pattern, err := gocv.ImageToMatRGB(phototest.Pattern())
	if err != nil {
		t.Fatal(err)
	}
	defer pattern.Close()
	for _, name := range []string{"a.tif", "a.png", "a.jpg", "a.webp", "a.bmp", "a.ppm", "a.jp2"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			if !gocv.IMWrite(path, pattern) {
				t.Fatal("OpenCV cannot write it")
			}
			looksAsInImread(t, path)
		})
	}
}

func looksAsInImread(t *testing.T, path string) {
	t.Helper()
	mat := gocv.IMRead(path, gocv.IMReadColor)
	defer mat.Close()
	want, err := mat.ToImage()
	if err != nil {
		t.Fatal(err)
	}
	p, err := pipeline.New(pipeline.Chain{&core.FileSrc{Location: path}, &libav.DecodeBin{}})
	if err != nil {
		t.Fatal(err)
	}
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		got, err := b.Image()
		if err != nil {
			t.Fatal(err)
		}
		if difference := phototest.Difference(got, want); difference > 2 {
			t.Errorf("it differs by %.1f levels", difference)
		}
	}
}
