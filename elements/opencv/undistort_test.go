//go:build opencv

package opencv

import (
	"image"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

var barrel = lens{[]float64{50, 0, 31.5, 0, 60, 23.5, 0, 0, 1}, []float64{-0.25, 0.05, 0, 0, 0}, image.Pt(64, 48)}

// save has OpenCV itself write the barrel's calibration.
func save(t *testing.T, extension string) string {
	path := filepath.Join(t.TempDir(), "camera."+extension)
	file := gocv.NewFileStorageWithParams(path, gocv.FileStorageModeWrite, "")
	defer file.Release()
	matrix, distortion := matOf(3, barrel.matrix), matOf(5, barrel.distortion)
	defer matrix.Close()
	defer distortion.Close()
	file.WriteInt("image_width", barrel.size.X)
	file.WriteInt("image_height", barrel.size.Y)
	file.WriteComment("distortion_coefficients: after the matrix", false)
	file.WriteMat("camera_matrix", matrix)
	file.WriteMat("distortion_coefficients", distortion)
	return path
}

func TestCalibrationFiles(t *testing.T) {
	for _, extension := range []string{"yml", "xml", "json"} {
		path := save(t, extension)
		if got, err := readLens(path); err != nil || !reflect.DeepEqual(got, barrel) {
			t.Errorf("%s: got %v, %v", extension, got, err)
		}
		text, _ := os.ReadFile(path)
		for n := range text {
			if got, err := parseLens(string(text[:n])); err == nil && !reflect.DeepEqual(got, barrel) {
				t.Errorf("%s, cut after %d bytes: got %v", extension, n, got)
			}
		}
	}
}

// Each pixel of the input holds its own place, so the output shows where each came from.
func TestUndistortFollowsTheModelAtEachSize(t *testing.T) {
	var inputs []*buffers.Buffer
	for _, scale := range []int{1, 2, 1} {
		input := noise(buffers.BGR, 64*scale, 48*scale, 7)
		for y := range input.Format.Height {
			for x := range input.Format.Width {
				copy(input.Bytes()[y*input.Planes[0].Stride+3*x:], []byte{byte(2 * x), byte(2 * y)})
			}
		}
		input.Frame = int64(scale)
		inputs = append(inputs, input)
	}
	for _, got := range pipelinetest.Run(t, inputs, &Undistort{Calibration: save(t, "yml")}) {
		scale, pixels := float64(got.Frame), tight(got)
		fx, fy, cx, cy := 50*scale, 60*scale, 32*scale-0.5, 24*scale-0.5
		for i := range len(pixels) / 3 {
			x, y := (float64(i%got.Format.Width)-cx)/fx, (float64(i/got.Format.Width)-cy)/fy
			r2 := x*x + y*y
			bend := 1 - 0.25*r2 + 0.05*r2*r2
			miss := math.Hypot(float64(pixels[3*i])/2-(x*bend*fx+cx), float64(pixels[3*i+1])/2-(y*bend*fy+cy))
			if !(miss < 0.4) {
				t.Fatalf("at scale %v, pixel %d came from %.2f pixels away", scale, i, miss)
			}
		}
	}
	pipelinetest.Check(t, func() pipeline.Element {
		return &Undistort{CameraMatrix: barrel.matrix, Distortion: barrel.distortion}
	}, inputs...)
}

func TestUndistortErrors(t *testing.T) {
	for want, e := range map[string]*Undistort{
		"set either":             {},
		"the 9 numbers":          {CameraMatrix: []float64{1, 2}, Distortion: barrel.distortion},
		"numbers, not 3":         {CameraMatrix: barrel.matrix, Distortion: []float64{0, 0, 0}},
		"no such file":           {Calibration: filepath.Join(t.TempDir(), "none.yml")},
		"no matrix named":        {Calibration: write(t, "<opencv_storage")},
		`"x" in place of`:        {Calibration: write(t, "camera_matrix:\n data: [1, x]")},
		"only the pinhole model": {Calibration: write(t, "fisheye_model: 1")},
	} {
		wantError(t, failure(t, e), want)
	}
	_, err := barrel.matrixFor(image.Pt(64, 36))
	wantError(t, err, "another shape")
}
