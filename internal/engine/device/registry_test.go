package device

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAKindThatIsNotLinkedInSaysHowToGetIt(t *testing.T) {
	_, err := Open("ort:cuda")
	if errors.Is(err, ErrUnknown) ||
		!strings.Contains(fmt.Sprint(err), "ort is absent from this program; it needs cgo") {
		t.Errorf("got %v", err)
	}
}
