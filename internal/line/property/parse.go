package property

import (
	"encoding"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// describe names a type for users, or returns "" if no property can have it.
func describe(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == durationType:
		return "duration"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return strings.ToLower(t.Name())
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem())
	case t.Kind() == reflect.Slice && describe(t.Elem()) != "":
		return describe(t.Elem()) + " list"
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	}
	return ""
}

// parse sets a value of a type that describe accepts.
func parse(v reflect.Value, text string, bare bareRule) error {
	if unmarshaler, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return unmarshaler.UnmarshalText([]byte(text))
	}
	switch {
	case v.Type() == durationType:
		d, err := parseDuration(text, bare)
		v.SetInt(int64(d))
		return err
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return parse(v.Elem(), text, bare)
	case v.Kind() == reflect.Slice:
		return parseList(v, text, bare)
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		return parseBool(v, text)
	case v.CanFloat():
		number, err := strconv.ParseFloat(text, v.Type().Bits())
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return errors.New("it must be a number, such as 0.5")
		}
		v.SetFloat(number)
		return nil
	default:
		return parseInteger(v, text)
	}
}

func parseList(v reflect.Value, text string, bare bareRule) error {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := parse(v.Index(i), strings.TrimSpace(item), bare); err != nil {
			return err
		}
	}
	return nil
}

func parseBool(v reflect.Value, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "t", "1":
		v.SetBool(true)
	case "false", "no", "f", "0":
		v.SetBool(false)
	default:
		return errors.New("it must be true or false")
	}
	return nil
}

func parseInteger(v reflect.Value, text string) error {
	base := 10 // so that a leading zero does not mean octal
	if digits, hex := strings.CutPrefix(text, "0x"); hex && !strings.ContainsAny(digits, "+-") {
		text, base = digits, 16
	}
	number, err := strconv.ParseInt(text, base, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return errors.New("it must be a whole number")
	case err == nil && v.CanInt() && !v.OverflowInt(number):
		v.SetInt(number)
	case err == nil && v.CanUint() && number >= 0 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	default:
		return errors.New("it is out of range")
	}
	return nil
}
