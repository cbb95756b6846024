package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Run runs the pipeline until every source has ended and all that they gave has reached the sinks.
// Cancelling ctx aborts it, and what is in flight is lost; [Pipeline.Stop] drains it. No goroutine outlives the call.
//
// When an element fails or panics, that stream stops, and what it has given drains. If other streams go on, the error
// is logged at once. Either way Run returns the first [*Error].
func (p *Pipeline) Run(ctx context.Context) error {
	if err := p.claim(); err != nil {
		return err
	}
	return p.run(ctx)
}

func (p *Pipeline) claim() error {
	if p.started.Swap(true) {
		return errors.New("a pipeline runs only once")
	}
	return nil
}

func (p *Pipeline) run(ctx context.Context) error {
	aborting, abort := context.WithCancel(ctx)
	defer abort()
	p.aborting, p.aborted = aborting, aborting.Done()
	p.hosting = withValues{p.stopping, context.WithoutCancel(ctx)}
	defer context.AfterFunc(aborting, p.stop)()
	if p.parent != nil {
		leave, err := p.join(abort)
		if err != nil {
			p.fail(err)
			return cmp.Or(p.outcome(), ctx.Err())
		}
		defer leave()
	}
	err := p.CheckFiles(p.relativesFiles()...)
	if err == nil {
		err = p.plan()
	}
	if err == nil {
		err = p.start()
	}
	if err != nil {
		p.fail(err)
		abort() // there is nothing to drain, and the elements that did start must let their threads go
	}
	p.timeline = p.beginTimeline()
	if p.dryRun != nil {
		end := p.dryRun.begin()
		defer end()
	}
	close(p.flowing)
	if err == nil {
		p.running.Store(true)
		p.flow()
	}
	p.threads.Wait()
	p.stop()
	p.changing.Lock()
	defer p.changing.Unlock()
	p.close()
	p.timeline.end(p)
	return cmp.Or(p.outcome(), ctx.Err())
}

// outcome returns the error for Run to return. Any later one is only logged.
func (p *Pipeline) outcome() error {
	p.failing.Lock()
	defer p.failing.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hasReturned = true
	return p.err
}

// Stop asks the sources to end. What they have given drains, files are finalised, and then Run returns nil.
// It does not wait.
func (p *Pipeline) Stop() { p.stop() }

func (p *Pipeline) plan() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkLineages(lineagesFrom(p.origins()...)); err != nil {
		return err
	}
	if err := p.addTapped(); err != nil {
		return err
	}
	for _, n := range p.nodes {
		if n.rule.has(MayEnd) && p.dryRun != nil { // like a sink, it must write nothing
			n.element = &inlet{}
		}
		if len(n.outputs) == 0 && n.rule.has(MayEnd) {
			p.addDiscard(n, "because nothing follows "+n.name)
		} else if len(n.outputs) == 0 && !n.isSink() {
			return Invalidf(`%s feeds nothing; end its chain with a sink, such as "! jsonsink" or "! fakesink"`, n.name)
		}
	}
	if err := p.addDepayloaders(); err != nil {
		return invalid{err}
	}
	if err := p.addQueues(); err != nil {
		return invalid{err}
	}
	if err := p.sort(); err != nil {
		return invalid{err}
	}
	p.fuse()
	p.numberThreads()
	if err := p.negotiate(); err != nil {
		return invalid{err}
	}
	p.findModels()
	return nil
}

// start opens the sources first, so that packets wait in the socket while a model loads,
// and the sinks last, so that a line which cannot run overwrites no file.
func (p *Pipeline) start() error {
	var steps, middle, compilations, sinks []func() error
	for _, n := range p.snapshot() {
		switch {
		case n.isSource():
			steps = append(steps, n.start)
		case !n.isSink():
			middle = append(middle, n.start)
		case p.dryRun == nil:
			sinks = append(sinks, n.start)
		}
		if n.leadsFusion() {
			compilations = append(compilations, n.fusion.warmUp)
		}
	}
	for _, step := range slices.Concat(steps, middle, []func() error{p.checkCodedVideo}, compilations, sinks) {
		if p.isAborted() {
			return context.Canceled
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// flow starts a thread for each source and each queue.
func (p *Pipeline) flow() {
	for _, n := range p.snapshot() {
		if n.isSource() {
			p.threads.Go(n.runSource)
		}
		if n.queue != nil {
			p.threads.Go(n.queue.run)
		}
		if n.rule.has(Open) {
			p.threads.Go(n.holdOpen)
		}
	}
}

func (n *node) runSource() {
	h := n.host.Load()
	if n.rule.has(Live) && !n.rule.has(Joins) { // a camera is there before its first frame
		n.open(n.name, nil)
	}
	err := n.blame(n.disabled.get())
	if err == nil {
		err = n.guard(func() error { return h.element.(Source).Run(h.ctx, h.output()) })
	}
	if err != nil {
		n.failSource(err)
	}
	n.handleEvent(streamEvent{kind: inputEnd})
}

// close closes each element that has started, or has no Start.
func (p *Pipeline) close() {
	for _, n := range p.snapshot() {
		n.mu.Lock()
		n.adoptChanges() // so that an element which Set has started is closed too
		if n.host.Load() == nil && !is[Starter](n.element) {
			n.host.Store(n.newHost(n.element))
		}
		if h := n.host.Load(); h != nil {
			h.close()
		}
		n.mu.Unlock()
	}
}

func (p *Pipeline) isAborted() bool {
	select {
	case <-p.aborted:
		return true
	default:
		return false
	}
}

// snapshot returns the nodes, to which a change of format may add at any time.
func (p *Pipeline) snapshot() []*node {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.nodes)
}
