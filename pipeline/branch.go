package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
)

// Branch builds a pipeline that feeds this one while it runs: its line ends in a reference to an open funnel,
// such as "funnel name=all open=true". Running the branch adds its sources, and stopping it removes them.
// A branch that cannot give what follows the funnel is refused here. Its failure ends nothing else, even if that comes
// in one of this pipeline's elements. It stops when this pipeline does, and shows in this one's Stats meanwhile.
//
//	camera, err := p.Branch("rtspsrc name=yard location=" + pipeline.Quote(url) + " ! decodebin ! all.")
//	...
//	go func() { log.Println(camera.Run(ctx)) }()
func (p *Pipeline) Branch(line string) (*Pipeline, error) {
	b := newPipeline()
	b.secrets.AddAll(&p.secrets) // the errors of what it feeds come back to it
	chains, err := b.parseChains(line)
	if err != nil {
		return nil, b.refuse(err)
	}
	b.parent, b.Log, b.NoFuse = p, p.Log, p.NoFuse
	b.mu, b.taps, b.numbered = p.mu, p.taps, p.numbered
	p.mu.Lock()
	defer p.mu.Unlock()
	inlets := b.addInlets(chains)
	if inlets == nil {
		return nil, Invalidf(
			`a branch must end in a reference, such as "all.", to a "funnel name=all open=true" of the pipeline`)
	}
	if err := b.build(chains); err != nil {
		return nil, b.refuse(err)
	}
	for _, n := range inlets {
		if err := n.checkOffer(n.offer, map[offerAt]bool{}); err != nil {
			return nil, b.refuse(err)
		}
	}
	return b, nil
}

// addInlets gives a branch a node for each of its parent's open funnels that its chains refer to.
func (p *Pipeline) addInlets(chains []Chain) (inlets []*node) {
	for _, item := range slices.Concat(chains...) {
		ref, _ := item.(reference)
		name, _, _ := strings.Cut(string(ref), ".")
		funnel := p.parent.byName[name]
		if funnel == nil || !funnel.rule.has(Open) || p.byName[name] != nil {
			continue
		}
		n, _ := p.newNode(named{element: &inlet{}, name: name}) // it has no properties, and the name is free
		n.outputs = []*link{{from: n, to: funnel}}
		inlets = append(inlets, n)
	}
	p.nodes = append(p.nodes, inlets...)
	return inlets
}

// An offerAt is an offer that has been checked from a node on.
type offerAt struct {
	node    *node
	caps    string
	tensors Tensors
}

// checkOffer negotiates what a node gives with all that follows it, and changes nothing. The parent of a branch has
// been negotiated for any format, so this is where a wrong one shows.
func (n *node) checkOffer(given offer, checked map[offerAt]bool) error {
	key := offerAt{n, given.caps.String(), given.tensors}
	if checked[key] {
		return nil
	}
	checked[key] = true
	for _, l := range n.outputs {
		taken, ok := given.into(l.to.rule)
		if !ok {
			return l.mismatch(given)
		}
		if err := l.to.checkOffer(taken.through(l.to.rule), checked); err != nil {
			return err
		}
	}
	return nil
}

// An inlet stands, within a branch, for the element that it feeds.
type inlet struct{}

func (*inlet) Rule() Rule { return Rule{Uses: NoResults, Traits: Joins | Blind | Relays} }

func (*inlet) Process(b *buffers.Buffer, out Output) error { return out.Push(b) }

// join makes a branch part of its parent, once that runs. Leave undoes it.
func (p *Pipeline) join(abort func()) (leave func(), err error) {
	parent := p.parent
	select {
	case <-parent.flowing:
	case <-parent.stopping.Done():
	case <-p.stopping.Done():
		return nil, context.Canceled
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if parent.stopping.Err() != nil {
		return nil, errors.New("the pipeline that the branch feeds has stopped")
	}
	for _, n := range parent.family() {
		if own := p.byName[n.name]; own != nil && own.isSource() && n.isSource() {
			return nil, fmt.Errorf("a source named %q is running already", n.name)
		}
	}
	parent.branches = append(parent.branches, p)
	parent.feeding.Add(1)
	stops, aborts := context.AfterFunc(parent.stopping, p.stop), context.AfterFunc(parent.aborting, abort)
	return func() {
		p.taps.removeBranch(p)
		stops()
		aborts()
		p.mu.Lock()
		defer p.mu.Unlock()
		parent.branches = slices.DeleteFunc(parent.branches, func(b *Pipeline) bool { return b == p })
		parent.feeding.Done()
	}, nil
}

// feeds reports whether a pipeline is another, or a branch of it at any depth.
func (p *Pipeline) feeds(other *Pipeline) bool {
	return p == other || p.parent != nil && p.parent.feeds(other)
}

// family returns the nodes of a pipeline and of its running branches. The caller holds p.mu.
func (p *Pipeline) family() []*node {
	nodes := slices.Clone(p.nodes)
	for _, b := range p.branches {
		nodes = append(nodes, b.family()...)
	}
	return nodes
}

// holdOpen stands for the inputs that an Open element may yet get.
func (n *node) holdOpen() {
	p := n.pipeline
	<-p.stopping.Done()
	p.snapshot() // takes the lock, so a branch that is joining has been counted
	p.feeding.Wait()
	n.receiveEvent(streamEvent{kind: inputEnd})
}
