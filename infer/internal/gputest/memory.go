package gputest

import (
	"errors"
	"testing"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

var errNoRoom = errors.New("out of memory")

// A limited driver has room for so many more buffers.
type limited struct {
	driver.Driver
	room int
}

func (l *limited) Allocate(size int, contents []byte) (driver.Buffer, error) {
	if l.room == 0 {
		return 0, errNoRoom
	}
	l.room--
	return l.Driver.Allocate(size, contents)
}

func (l *limited) Free(b driver.Buffer) {
	l.room++
	l.Driver.Free(b)
}

// aFailedCompileKeepsNoMemory runs out at the weights, at the working memory, and at the inputs.
func aFailedCompileKeepsNoMemory(t *testing.T, d *driver.Device) {
	whole := d.Driver
	for room := range 3 {
		small := &limited{whole, room}
		d.Driver = small
		if _, err := d.Compile(square(), device.Options{}); !errors.Is(err, errNoRoom) {
			t.Fatalf("with room for %d buffers, it gives %v", room, err)
		}
		if small.room != room {
			t.Errorf("of %d buffers, %d came back", room, small.room)
		}
	}
}
