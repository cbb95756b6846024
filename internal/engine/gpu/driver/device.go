package driver

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/graph"
)

// A Device is a device.Device that runs generated kernels.
type Device struct {
	Driver Driver
	Target gpu.Target
	// Name is like "cuda:0", and Description is what "pipe-inspect --devices" says of it.
	Name, Description string
	// Unified is true if it shares the host's memory, and its queues are Borrowers.
	Unified bool
}

func (d *Device) String() string { return d.Name }

// Refuses implements device.Device.
func (*Device) Refuses(n *graph.Node) error { return gpu.Refuses(n) }

// Approximates implements device.Approximator.
func (d *Device) Approximates(n *graph.Node) error { return d.Target.Approximates(n) }

// NewKind returns the kind whose devices are called name:0, name:1 and so on.
// It calls list once, when a device is first asked for, and starts each device when that is first opened.
func NewKind(name string, list func() ([]*Device, error)) device.Kind {
	f := &family{name: name, list: list}
	return device.Kind{Open: f.open, Find: f.find}
}

// A family is the devices of one kind.
type family struct {
	name string
	list func() ([]*Device, error)

	listed  sync.Once
	devices []*Device
	starts  []func() error
	err     error
}

func (f *family) enumerate() {
	f.devices, f.err = f.list()
	for i, d := range f.devices {
		d.Name = fmt.Sprint(f.name, ":", i)
		f.starts = append(f.starts, sync.OnceValue(d.Driver.Start))
	}
}

func (f *family) find() (lines []string, err error) {
	f.listed.Do(f.enumerate)
	for _, d := range f.devices {
		lines = append(lines, d.Name+"\t"+d.Description)
	}
	return lines, f.err
}

func (f *family) open(argument string) (device.Device, error) {
	f.listed.Do(f.enumerate)
	if f.err != nil {
		return nil, f.err
	}
	i, err := strconv.Atoi(cmp.Or(argument, "0"))
	if err != nil || i < 0 || i >= len(f.devices) {
		var names []string
		for _, d := range f.devices {
			names = append(names, fmt.Sprintf("%s (%s)", d.Name, d.Target.Name))
		}
		return nil, errors.New("there is no such device; found " + strings.Join(names, ", "))
	}
	return f.devices[i], f.starts[i]()
}
