//go:build cgo && unix

package ort

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/test/testenv"
)

func TestWrongLibrariesAreNamed(t *testing.T) {
	compile := func(code string) string {
		path := write(t, "library.c", []byte(code))
		command := exec.Command(testenv.Tool(t, "cc"), "-shared", "-fPIC", "-o", path+".so", path)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return path + ".so"
	}
	release := func(version string) string {
		return compile(`static void *api(int n) { return 0; } static char *version(void) { return "` + version + `"; }
			static void *base[] = {api, version}; void *OrtGetApiBase(void) { return base; }`)
	}
	for path, want := range map[string]string{
		t.TempDir() + "/absent.so":          "set ONNXRUNTIME_LIB",
		write(t, "text.so", []byte("text")): "cannot load ONNX Runtime from",
		compile("int other;"):               "not ONNX Runtime",
		release("1.17.3"):                   "1.17.3 at",
		release("2.0.0"):                    "lacks version 24",
	} {
		_, err := findLibrary(path)
		if !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(err), path) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestProviderLists(t *testing.T) {
	l := &library{providers: []string{"TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"}}
	got, err := parseProviders("tensorrt:a=1:path=x%2Cy%3Az+CUDAExecutionProvider", l)
	want := []provider{
		{l.providers[0], map[string]string{"a": "1", "path": "x,y:z"}},
		{l.providers[1], map[string]string{}},
	}
	if err != nil || !reflect.DeepEqual(got, want) || fallsBack(got) {
		t.Errorf("got %v, %v", got, err)
	}
	for list, want := range map[string]string{
		"openvino": `no provider "openvino"; it has tensorrt, cuda, cpu`,
		"cuda+":    `no provider ""`,
		"cuda:1":   "not KEY=VALUE",
		"cuda:a=%": "not KEY=VALUE",
		"cpu:a=1":  "takes no options",
		"cpu+cuda": "must come last",
	} {
		if _, err := parseProviders(list, l); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", list, err, want)
		}
	}
}

func TestAMissingProviderIsNoReasonToUseTheCPU(t *testing.T) {
	testenv.ONNXRuntime(t)
	for _, list := range []string{"ort:abacus", "ort:abacus+cpu", "ort:abacus,cpu"} {
		if err := engine.CheckDevice(list); !strings.Contains(fmt.Sprint(err), `no provider "abacus"; it has `) {
			t.Errorf("%s: got %v", list, err)
		}
	}
}
