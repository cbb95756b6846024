package all_test

import (
	"fmt"
	"path"
	"reflect"
	"testing"

	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/internal/line/family"
	"github.com/weft/weft/pipeline"
)

func Example() {
	_, err := pipeline.Parse("udpsrc port=5000 ! rtph264depay ! avdec_h264 ! preprocess ! infer ! nms ! jsonsink")
	fmt.Println(err)
	_, err = pipeline.Parse("udpsrc ! rtph246depay ! fakesink")
	fmt.Println(err)
	// Output:
	// <nil>
	// unknown element "rtph246depay"; did you mean "rtph264depay"?
}

func TestAMissingImportCanBeNamedForEveryElement(t *testing.T) {
	for _, kind := range pipeline.Kinds() {
		home := path.Base(reflect.TypeOf(kind.New()).Elem().PkgPath())
		if home != "pipeline" && family.Of(kind.Name) != home {
			t.Errorf("%s is not listed under %s", kind.Name, home)
		}
	}
}
