package spelling

import "testing"

func TestHint(t *testing.T) {
	known := []string{"appsrc", "udpsrc", "rtph264depay", "rtph264pay"}
	for typed, want := range map[string]string{
		"updsrc":       `; did you mean "udpsrc"?`,
		"rtph246depay": `; did you mean "rtph264depay"?`,
		"AppSrc":       `; did you mean "appsrc"?`,
		"카메라소스":        "; the choices are appsrc, udpsrc, rtph264depay, rtph264pay",
		"waylandsink":  "; the choices are appsrc, udpsrc, rtph264depay, rtph264pay",
	} {
		if got := Hint(typed, known); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
