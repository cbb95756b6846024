package pipeline

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/line/family"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/text/spelling"
)

// A Kind is a registered type of element.
type Kind struct {
	Name, Doc string

	element reflect.Type
}

var registry struct {
	sync.RWMutex
	kinds     []Kind
	framework Framework
}

// Register makes the struct E an element that launch lines can name. The doc's first line is a summary;
// it should go on to show a line that uses the element. Register panics if the name is taken or E is no [Element].
func Register[E any](name, doc string) {
	if err := checkElement(new(E)); err != nil {
		panic(fmt.Sprintf("pipeline: registering %s: %v", name, err))
	}
	registry.Lock()
	defer registry.Unlock()
	if slices.ContainsFunc(registry.kinds, func(k Kind) bool { return k.Name == name }) {
		panic("pipeline: " + name + " is registered twice")
	}
	registry.kinds = append(registry.kinds, Kind{name, doc, reflect.TypeFor[E]()})
}

// Kinds returns every registered kind, in the order of registration.
func Kinds() []Kind {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Clone(registry.kinds)
}

// New returns an element of this kind, with its defaults set.
func (k Kind) New() Element {
	e := reflect.New(k.element).Interface()
	_ = property.SetDefaults(e) // Register has seen this succeed
	return e
}

// checkElement reports why e is no element. It sets the defaults as it checks them.
func checkElement(e Element) error {
	switch e.(type) {
	case Source, Filter, Traced, Sink, Bin:
		if v := reflect.ValueOf(e); v.Kind() == reflect.Pointer && v.Elem().Kind() == reflect.Struct {
			return property.SetDefaults(e)
		}
	}
	return fmt.Errorf("%T is not a pointer to a struct with a method Run, Process, Trace or Consume", e)
}

// KindNamed returns a registered kind. The error suggests the name, or the import, that was meant.
func KindNamed(name string) (Kind, error) {
	var names []string
	for _, k := range Kinds() {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	switch home := family.Of(name); home {
	case "":
		return Kind{}, fmt.Errorf("unknown element %.80q%s", name, spelling.Hint(name, names))
	case "opencv":
		const advice = `run "make build OPENCV=1", or import elements/opencv with the build tags in docs/opencv.md`
		return Kind{}, fmt.Errorf("%s needs OpenCV; %s", name, advice)
	default:
		return Kind{}, fmt.Errorf("%s is not linked into this program; %s", name, adviseImport(home))
	}
}

func adviseImport(home string) string {
	return `add: import _ "github.com/weft/weft/elements/` + home + `"`
}

// kindName returns the name under which an element's type was first registered, or else the type's own.
func kindName(e Element) string {
	t := reflect.TypeOf(e).Elem()
	for _, k := range Kinds() {
		if k.element == t {
			return k.Name
		}
	}
	return strings.ToLower(t.Name())
}
