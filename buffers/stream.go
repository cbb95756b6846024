package buffers

import "context"

// A Stream is one camera's or one file source's sequence of buffers. A source opens it, every buffer points to it, and
// each element has a slot in it for its state. Package pipeline makes them. Two are the same stream if they are equal.
type Stream interface {
	// Name is what results call the stream, as in [Meta.Source].
	Name() string
	// Live reports whether its source cannot wait, as a camera cannot.
	Live() bool
	// Online reports whether its frames are coming. A live stream is offline until its first frame, and whenever it
	// has given none for five seconds. Any stream is offline once it has failed or ended.
	Online() bool
	// Context is done once the stream is asked to stop, has failed, or has left the last element.
	Context() context.Context
	// Err returns why the stream failed, or nil.
	Err() error
}
