package picture

import "github.com/weft/weft/internal/interop"

// A Surface is pixels in a device's memory.
type Surface interface {
	interop.Images
	// OnHost returns the same picture in host memory, which lasts as long as the surface.
	OnHost() (Picture, error)
}

// ImageStride stands for the stride of a plane that is an image on a device. The offset of a sample then has the row
// in its high 16 bits, and the byte within that row in its low ones.
// The widest row, 16,384 pixels of 4 bytes, just fits.
const ImageStride = 1 << 16

// OnDevice returns a view of a frame that lies on a device.
func OnDevice(d Description, s Surface) (Picture, error) {
	p, err := d.withoutPlanes()
	p.Surface = s
	for i := range p.Planes {
		p.Planes[i].Stride = ImageStride
	}
	return p, err
}

// Fetch gives a picture planes in place of its surface, if it has one. Whoever cannot read the surface calls it first.
// It does nothing to a nil picture.
func (p *Picture) Fetch() (err error) {
	if p != nil && p.Surface != nil {
		*p, err = p.Surface.OnHost()
	}
	return err
}
