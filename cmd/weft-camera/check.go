package main

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/vision"
)

const (
	maxCameras  = 64
	maxShapes   = 32
	maxPoints   = 64
	longestName = 60
	highestRate = 60
	mostDays    = 36500
)

var alertNamePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_-]{0,59}$`)

// checkCamera refuses a change that would make something wrong. What was wrong before may stay, so that it can be
// mended a step at a time: the model may have changed, or an old version have saved a shape that cannot be used.
func (a *app) checkCamera(old, c store.Camera) error {
	if err := checkOptions(c.Options); err != nil {
		return badRequest{err}
	}
	if !slices.Equal(c.Classes, old.Classes) {
		if err := a.checkClasses(c.Classes); err != nil {
			return badRequest{err}
		}
	}
	for _, other := range a.savedCameras() {
		switch {
		case other.ID == c.ID:
		case isSameConnection(other.Connection, c.Connection) && c.Connection != old.Connection:
			return refuse("that camera has been added already")
		case other.AlertName == c.AlertName:
			return refuse("%s has that name in alerts already", other.Name)
		}
	}
	if err := a.checkShapes(old, c); err != nil {
		return badRequest{err}
	}
	return nil
}

func checkOptions(o store.Options) error {
	switch {
	case o.MaxRate < 0 || o.MaxRate > highestRate:
		return fmt.Errorf("the rate must be from 1 to %d frames a second, or 0 for all", highestRate)
	case o.Sleep != store.SleepPrompt && o.Sleep != store.SleepDeep && o.Sleep != store.SleepNever:
		return errors.New(`sleep must be "prompt", "deep" or "never"`)
	case !alertNamePattern.MatchString(o.AlertName):
		return errors.New("the name in alerts must be up to 60 letters and digits, with - or _ between words")
	}
	if o.KeepDays != nil {
		if err := checkKeepDays(*o.KeepDays); err != nil {
			return err
		}
	}
	return checkName(o.Name)
}

func checkKeepDays(days int) error {
	if days < 0 || days > mostDays {
		return fmt.Errorf("events may be kept for 1 to %d days, or with 0, for ever", mostDays)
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

func (a *app) checkClasses(classes []string) error {
	for _, class := range classes {
		if !a.detects(class) {
			return fmt.Errorf("the detector has no class called %.60q", class)
		}
	}
	return nil
}

func (a *app) checkShapes(old, c store.Camera) error {
	shapes := c.ShapesOf(store.Line, store.Zone, store.Mask)
	if len(shapes) > maxShapes {
		return fmt.Errorf("a camera may have %d zones, lines and masks", maxShapes)
	}
	for i, s := range shapes {
		if slices.ContainsFunc(shapes[:i], func(other store.Shape) bool { return other.Name == s.Name }) {
			return fmt.Errorf("the name %q is taken", s.Name)
		}
		before, _ := old.Shape(s.ID)
		if reflect.DeepEqual(before, s) && a.faultOf(old, before) != nil {
			continue
		}
		if !slices.Equal(s.Classes, before.Classes) {
			if err := a.checkClasses(s.Classes); err != nil {
				return err
			}
		}
		if err := a.faultOf(c, s); err != nil {
			return err
		}
	}
	return nil
}

// faultOf returns why one of a camera's shapes cannot be used, or nil.
func (a *app) faultOf(c store.Camera, s store.Shape) error {
	names := []string{s.Name}
	if s.Directions.Left != "" && s.Directions.Right != "" {
		names = append(names, s.Directions.Left, s.Directions.Right)
	}
	for _, name := range names {
		if err := checkName(name); err != nil {
			return err
		}
	}
	hasRules := len(s.Classes) > 0 || s.MaxDwell != nil || s.MaxInside != nil
	switch {
	case len(s.Points) > maxPoints:
		return fmt.Errorf("a shape may have %d corners", maxPoints)
	case s.Kind == store.Mask && hasRules:
		return errors.New("a mask hides everything, so it takes no rules")
	case s.OneWay != "" && s.OneWay != "left" && s.OneWay != "right":
		return errors.New(`one_way must be "left" or "right"`)
	case len(s.Classes) > 0 && len(a.countedBy(c, s)) == 0:
		const problem = "%q would count nothing: it is for %s, which the camera does not look for"
		return fmt.Errorf(problem, s.Name, strings.Join(s.Classes, ", "))
	}
	return zoneConfigOf([]store.Shape{s}, asUsersNameIt).Check()
}

// asUsersNameIt is for the check, whose errors users read.
func asUsersNameIt(s store.Shape) vision.Shape {
	named := asZonesCountsIt(s)
	named.Name = s.Name
	named.Directions = s.Directions
	named.OneWay = s.DirectionTo(s.OneWay)
	return named
}
