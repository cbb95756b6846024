package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/line/secret"
)

func isCameraURL(p launch.Property) bool {
	return strings.HasPrefix(p.Value, "rtsp://") || strings.HasPrefix(p.Value, "rtsps://")
}

// checkPasswords refuses a password with a space and no quotes, whose tail would be named as an unknown element.
// It also refuses a camera's URL as the name of a file, which an error would quote.
func checkPasswords(chains []launch.Chain) error {
	for _, item := range slices.Concat(chains...) {
		readsFiles := item.Kind == "filesrc" || item.Kind == "multifilesrc"
		if readsFiles && slices.ContainsFunc(item.Properties, isCameraURL) {
			return fmt.Errorf("%s cannot read a camera; use %q", item.Kind, "rtspsrc")
		}
	}
	for i := 1; i < len(chains); i++ {
		last, next := chains[i-1][len(chains[i-1])-1], chains[i][0]
		name, _, _ := strings.Cut(next.Reference, ".")
		if mayEndInPassword(last) && !isKind(next.Kind) && !mayName(chains, name) {
			const advice = "a password with spaces needs quotes"
			return fmt.Errorf("%s is followed by a word that is no property or element; %s", last.Kind, advice)
		}
	}
	return nil
}

// mayEndInPassword reports whether the word after an item could be more of a password.
func mayEndInPassword(item launch.Item) bool {
	if item.Kind == "rtspsrc" {
		return true
	}
	if len(item.Properties) == 0 {
		return false
	}
	last := item.Properties[len(item.Properties)-1]
	return slices.Contains(secret.In(last.Name, last.Value), last.Value)
}

// isKind reports whether Weft or GStreamer has an element of this name.
func isKind(name string) bool {
	if !isForeign(name) {
		return name != ""
	}
	framework := RegisteredFramework()
	if framework == nil {
		return false
	}
	_, err := framework.Describe(name)
	return err == nil
}

// mayName reports whether a line has an element that may be called this.
func mayName(chains []launch.Chain, name string) bool {
	return name != "" && slices.ContainsFunc(slices.Concat(chains...), func(item launch.Item) bool {
		mayBeNumbered := item.Kind != "" && strings.HasPrefix(name, item.Kind)
		return mayBeNumbered || slices.Contains(item.Properties, launch.Property{Name: "name", Value: name})
	})
}
