package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxCameras  = 64
	maxShapes   = 32
	maxPoints   = 64
	longestName = 60
)

// settings is what is kept of a camera.
type settings struct {
	// ID names its files and its source element, so that no text of a user's need do so.
	ID     string `json:"id"`
	Name   string `json:"name"`
	Source source `json:"source"`
	shapes
}

// shapes is what the element zones reads.
type shapes struct {
	Zones []shape `json:"zones,omitempty"`
	Lines []shape `json:"lines,omitempty"`
}

type shape struct {
	Name   string       `json:"name"`
	Points [][2]float64 `json:"points"`
}

// A badRequest is a fault in what the user asked for.
type badRequest struct{ error }

var (
	errNoCamera = errors.New("there is no such camera")
	idPattern   = regexp.MustCompile(`^[a-z0-9]{1,32}$`)
)

func newID() string { return strings.ToLower(rand.Text()[:12]) }

func (s settings) check() error {
	if !idPattern.MatchString(s.ID) {
		return fmt.Errorf("%q is no camera's id", s.ID)
	}
	if err := checkName(s.Name); err != nil {
		return err
	}
	return s.shapes.check()
}

func (s shapes) check() error {
	all := slices.Concat(s.Zones, s.Lines)
	if len(all) > maxShapes {
		return fmt.Errorf("a camera may have %d zones and lines", maxShapes)
	}
	outside := func(p [2]float64) bool { return min(p[0], p[1]) < 0 || max(p[0], p[1]) > 1 }
	for i, one := range all {
		if err := checkName(one.Name); err != nil {
			return err
		}
		isZone := i < len(s.Zones)
		switch {
		case slices.ContainsFunc(all[:i], func(other shape) bool { return other.Name == one.Name }):
			return fmt.Errorf("the name %q is taken", one.Name)
		case isZone && (len(one.Points) < 3 || len(one.Points) > maxPoints):
			return fmt.Errorf("a zone needs from 3 to %d corners", maxPoints)
		case !isZone && (len(one.Points) != 2 || one.Points[0] == one.Points[1]):
			return errors.New("a line needs two different ends")
		case slices.ContainsFunc(one.Points, outside):
			return errors.New("points must be fractions of the picture, from 0 to 1")
		}
	}
	return nil
}

func checkName(name string) error {
	isBlank := strings.TrimSpace(name) == ""
	if isBlank || utf8.RuneCountInString(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a name must be one line of 1 to %d characters", longestName)
	}
	return nil
}
