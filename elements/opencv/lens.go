//go:build opencv

package opencv

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A lens is OpenCV's pinhole model of a camera.
type lens struct {
	matrix, distortion []float64
	size               image.Point // at which it was calibrated; zero if that is the frame's
}

func (l lens) check() error {
	notFinite := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
	switch m := l.matrix; {
	case slices.ContainsFunc(slices.Concat(m, l.distortion), notFinite):
		return errors.New("the camera matrix and distortion must be finite numbers")
	case len(m) != 9 || m[0] <= 0 || m[4] <= 0 || !slices.Equal(m[6:], []float64{0, 0, 1}):
		return errors.New("the camera matrix must be the 9 numbers fx,0,cx,0,fy,cy,0,0,1, with fx and fy above 0")
	case !slices.Contains([]int{4, 5, 8, 12, 14}, len(l.distortion)):
		return fmt.Errorf("the distortion must be 4, 5, 8, 12 or 14 numbers, not %d", len(l.distortion))
	}
	return nil
}

// matrixFor returns the camera matrix for the same view at another size.
func (l lens) matrixFor(size image.Point) ([]float64, error) {
	if l.size.X <= 0 || l.size.Y <= 0 {
		return l.matrix, nil
	}
	x, y := float64(size.X)/float64(l.size.X), float64(size.Y)/float64(l.size.Y)
	if math.Abs(x/y-1) > 0.01 {
		const problem = "the frame is %dx%d, but the calibration is for %dx%d, which is another shape"
		return nil, fmt.Errorf(problem, size.X, size.Y, l.size.X, l.size.Y)
	}
	m := l.matrix // which counts from the centre of the first pixel, half a pixel from the edge
	return []float64{m[0] * x, m[1] * x, (m[2]+0.5)*x - 0.5, 0, m[4] * y, (m[5]+0.5)*y - 0.5, 0, 0, 1}, nil
}

// largestCalibration leaves room for the corners of every view, which OpenCV's tools may save too.
const largestCalibration = 16 << 20

// readLens does not use gocv's FileStorage, which gives no matrix and aborts the process on a malformed file.
func readLens(path string) (lens, error) {
	file, err := os.Open(path)
	if err != nil {
		return lens{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestCalibration))
	if err != nil {
		return lens{}, err
	}
	l, err := parseLens(string(text))
	if err != nil {
		return lens{}, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

// These find an entry however FileStorage spells it: as name: in YAML, <name> in XML or "name": in JSON.
const (
	thenValue  = `"?[:>]\s*`
	thenNumber = thenValue + `(\d+)`
	thenData   = `\b(?s:.*?)\bdata` + thenValue + `\[?([^\]<]*)[\]<]`
)

var (
	comments        = regexp.MustCompile(`(?m)^\s*(#|//).*|<!--(?s:.*?)-->`)
	matrixEntry     = regexp.MustCompile(`\b(?:camera_matrix|cameraMatrix)` + thenData)
	distortionEntry = regexp.MustCompile(`\b(?:distortion_coefficients|dist_coeffs|distCoeffs)` + thenData)
	sizeEntries     = regexp.MustCompile(`(?s)\bimage_width` + thenNumber + `.*?\bimage_height` + thenNumber)
	resolutionEntry = regexp.MustCompile(`\bcameraResolution` + thenValue + `\[?\s*(\d+)[,\s]+(\d+)`)
	fisheyeFlag     = regexp.MustCompile(`\bfisheye_model` + thenValue + `1`)
	fisheyeModel    = regexp.MustCompile(`\bdistortion_model` + thenValue + `"?(equidistant|fisheye)`)
)

func parseLens(text string) (l lens, err error) {
	text = comments.ReplaceAllString(text, "")
	if fisheyeFlag.MatchString(text) || fisheyeModel.MatchString(text) {
		return l, errors.New("it is a fisheye calibration, and only the pinhole model is supported")
	}
	l.matrix, err = numbers(text, matrixEntry, "camera_matrix")
	if err != nil {
		return l, err
	}
	l.distortion, err = numbers(text, distortionEntry, "distortion_coefficients")
	if err != nil {
		return l, err
	}
	for _, entry := range []*regexp.Regexp{sizeEntries, resolutionEntry} {
		if found := entry.FindStringSubmatch(text); found != nil {
			if _, err := fmt.Sscan(found[1]+" "+found[2], &l.size.X, &l.size.Y); err != nil {
				return l, fmt.Errorf("the image's size: %w", err)
			}
		}
	}
	return l, l.check()
}

func numbers(text string, entry *regexp.Regexp, name string) (all []float64, err error) {
	found := entry.FindStringSubmatch(text)
	if found == nil {
		return nil, fmt.Errorf("it has no matrix named %s", name)
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(found[1], ",", " ")) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil, fmt.Errorf("%s has %.40q in place of a number", name, word)
		}
		all = append(all, number)
	}
	return all, nil
}
