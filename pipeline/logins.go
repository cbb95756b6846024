package pipeline

// A source knows only of its own run. These let a program that runs a line again tell it what earlier runs have shown
// of its camera's password.

// DisableSource has the named source fail with a cause in place of running, while the rest of the line runs. It is for
// running a line again without a camera that has given [ErrLoginRefused]. Call it before Run.
func (p *Pipeline) DisableSource(name string, cause error) error {
	n, err := p.sourceNamed(name)
	if err == nil {
		n.disabled.set(cause)
	}
	return err
}

// TrustLogin tells the named source that its password has worked before. If its camera refuses that, as one may while
// it reboots, the source then tries again slowly, and does not fail with [ErrLoginRefused]. Call it before Run.
func (p *Pipeline) TrustLogin(name string) error {
	n, err := p.sourceNamed(name)
	if err == nil {
		n.trustsLogin.Store(true)
	}
	return err
}

// TrustsLogin reports whether [Pipeline.TrustLogin] was called for the element.
func (h *Host) TrustsLogin() bool { return h.node.trustsLogin.Load() }

func (p *Pipeline) sourceNamed(name string) (*node, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.byName[name]
	if n == nil || !n.isSource() {
		return nil, Invalidf("there is no source named %q", name)
	}
	return n, nil
}
