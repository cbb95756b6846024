package pipeline

import (
	"sync/atomic"
	"time"
)

// A Reloader is an element, not [Traced], that has work to do when a live property is set, such as reading a file.
type Reloader interface {
	// Reload is given a new element with the properties as they will be. An error refuses the change.
	// It is called once, however many copies a [PerSource] element has.
	//
	// It is called between two buffers, with two exceptions. A source gets the call during Run. And while the body of a
	// loop over Frames holds an element up, as it does by calling Set, the element gets the call as it waits in Push.
	Reload(changed Element) error
}

const (
	// loopPatience is how long Set waits for one turn of a program's loop, before it takes that for its own caller.
	loopPatience = 200 * time.Millisecond
	// idleCheck is how often Set looks whether the element is between two buffers.
	idleCheck = 5 * time.Millisecond
)

// reload calls Reload, and if that agrees, has the element adopt the property. Unlike the rest of Set it must wait for
// the element, which may refuse. So the call goes among the node's changes, and Set makes it itself only if the node
// cannot get to them.
func (n *node) reload(reloader Reloader, changed Element, setProperty func()) error {
	call := func() error { return n.guard(func() error { return reloader.Reload(changed) }) }
	var isClaimed atomic.Bool // by the node, or by this function
	outcome := make(chan error, 1)
	n.changes.add(func() {
		if isClaimed.Swap(true) {
			return
		}
		err := call()
		if err == nil {
			setProperty()
		}
		outcome <- err
	})
	if n.awaitOutcome(outcome) || isClaimed.Swap(true) {
		return <-outcome
	}
	if n.pipeline.stopping.Err() != nil {
		return errStopped
	}
	n.gate.hold()
	defer n.gate.release()
	if err := call(); err != nil {
		return err
	}
	n.changes.add(setProperty)
	return nil
}

// awaitOutcome reports whether the node has made the call. If not, the node cannot, or the pipeline has stopped.
func (n *node) awaitOutcome(outcome chan error) bool {
	p := n.pipeline
	for began := time.Now(); !n.isSource() && p.stopping.Err() == nil; time.Sleep(idleCheck) {
		n.adoptChangesIfIdle()
		if len(outcome) > 0 {
			return true
		}
		if time.Since(began) >= loopPatience && p.isHeldByLoop() {
			break
		}
	}
	return false
}

// isHeldByLoop reports whether a loop over Frames, here or in a pipeline that this one feeds, has had one buffer for
// longer than loopPatience.
func (p *Pipeline) isHeldByLoop() bool {
	for ; p != nil; p = p.parent {
		for _, n := range p.snapshot() {
			if sink, ok := n.currentElement().(*AppSink); ok && sink.lentFor() >= loopPatience {
				return true
			}
		}
	}
	return false
}
