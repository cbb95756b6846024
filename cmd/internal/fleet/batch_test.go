package fleet

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const copying = "filesrc location={input} ! filesink location="

func TestAnOutputsNameDependsOnItsInputAlone(t *testing.T) {
	got, err := pair("/in", "/out", []string{"/in/a/x", "/in/b/x", "/in/b/../a/x", "/inner/x"})
	want := []file{
		{Input: "/in/a/x", Output: "/out/a/x"},
		{Input: "/in/b/x", Output: "/out/b/x"},
		{Input: "/inner/x", Output: "/out/inner/x"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v: %v", got, want, err)
	}
}

func TestBatchRefusals(t *testing.T) {
	for _, c := range []struct{ line, out, inputs, want string }{
		{copying + "{output}", "/in", "/in/x", "/in/x would be both an input and an output"},
		{copying + "{output}", "/out", "/in/a/x /a/x", "/in/a/x and /a/x would both write /out/a/x"},
		{copying + "{output}.copy", "/in", "/in/x", ""},
		{copying + "{output}/{time}", "/out", "/in/x", ""},
		{copying + "{output}-{time}", "/out", "/in/x", "a fixed ending"},
		{copying + "{output}${WEFT_VAR_A}", "/out", "/in/x", "a fixed ending"},
		{copying + "a/{output}", "/out", "/in/x", "must be {output} and then"},
		{copying + "x", "/out", "/in/x", "needs an {input} and an {output}"},
		{"udpsrc name={input} ! filesink location={output}", "/out", "/in/x", "live source"},
	} {
		_, err := NewBatch(c.line, "/in", c.out, strings.Fields(c.inputs))
		wantError(t, err, c.want)
	}
}

// The commands' tests measure the history of a full part on a real server.
func TestPartsStayWithinTemporalsLimits(t *testing.T) {
	const payloadWarning, payloadLimit, pendingLimit = 512 << 10, 2 << 20, 2000
	size := func(payload any) int {
		data, err := json.Marshal(payload)
		if err != nil {
			t.Fatal(err)
		}
		return len(data)
	}
	longest := strings.Repeat("<", int(lineLimit.Max)) // each is six bytes of JSON
	worst := failure{Reason: reason(fmt.Errorf("%s", longest), "")}
	for _, c := range []struct {
		files        int
		line, folder string
	}{{100_000, copying + "{output}", "/recordings"}, {200, copying, longest[:4000]}, {5, longest, longest[:4000]}} {
		var files, submitted []file
		for i := range c.files {
			input, output := fmt.Sprint(c.folder, "/", i), fmt.Sprint(c.folder, "/out/", i)
			files = append(files, file{Input: path(input), Output: path(output)})
		}
		for _, part := range split(c.line, path(c.folder), files) {
			submitted = append(submitted, part.Files...)
			scheduled := len(part.Files) * size(fileJob{part.Line, part.Out, part.Files[0]})
			if len(part.Files) > pendingLimit || size(part) > payloadWarning ||
				len(part.Files)*size(worst) > payloadWarning || scheduled > payloadLimit {
				t.Fatalf("a part has %d files in %d bytes, and schedules %d", len(part.Files), size(part), scheduled)
			}
		}
		if !slices.Equal(submitted, files) {
			t.Errorf("%d of %d files are in the parts", len(submitted), len(files))
		}
	}
}

func TestAFileThatKeepsKillingWorkersFails(t *testing.T) {
	job := fileJob{Line: copying + "{output}", file: file{Input: "/in/x", Output: path(t.TempDir() + "/x")}}
	wantError(t, new(worker).attemptFile(&lease{beat: beat{Setbacks: maxSetbacks}}, job, ""), "3 workers were lost")
}

// clipsink adds a number to a name that is taken.
func TestAllThatALineWritesIsPublished(t *testing.T) {
	drafts, out := t.TempDir(), t.TempDir()
	want := []string{"a-2.mp4", "a.mp4"}
	for _, name := range want {
		if err := os.WriteFile(filepath.Join(drafts, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	written := outputs{{suffix: ".mp4"}}
	err := written.publish(filepath.Join(drafts, "a"), path(filepath.Join(out, "a")))
	if got, _ := namesIn(out); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q: %v", got, want, err)
	}
}
