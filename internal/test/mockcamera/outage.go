package mockcamera

type state int

const (
	working state = iota
	dead
	hung
	booting
	blind
)

// Counts is what a camera has seen since it started.
type Counts struct {
	Connections int // accepted
	Open        int // connections that are open now
	Streams     int // times that it began to send the clip to a client
	Frames      int // sent, to all clients
	KeepAlives  int // requests during play that were authorised
	// FailedLogins is the requests with a login that was refused. Real cameras lock the account after a few.
	FailedLogins int
	// StrangerRequests is the requests that followed a redirect to another host, or from TLS to plain.
	// LeakedLogins is those among them that had a login.
	StrangerRequests, LeakedLogins int
}

// Counts returns the counts so far.
func (c *Camera) Counts() Counts {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts
	counts.Open = len(c.connections)
	return counts
}

// Die resets every connection, and each new one until [Camera.Return].
// The camera keeps its port, so that no other program can take it meanwhile.
func (c *Camera) Die() {
	c.setState(dead)
	c.resetConnections()
}

// Hang leaves connections open and accepts new ones, but sends nothing on them, as when a cable is pulled.
// Those connections stay silent even after [Camera.Return].
func (c *Camera) Hang() {
	c.setState(hung)
	c.markConnections(func(conn *connection) { conn.hung.Store(true) })
}

// Reboot resets every connection. Until [Camera.Return] the camera then answers 401 even to the right password,
// as one does whose server is up before its accounts are.
func (c *Camera) Reboot() {
	c.setState(booting)
	c.renewNonce()
	c.resetConnections()
}

// StopVideo ends the video of every stream, while sound, RTCP and replies go on.
// Only streams that begin after [Camera.Return] have video again.
func (c *Camera) StopVideo() {
	c.setState(blind)
	c.markConnections(func(conn *connection) { conn.blind.Store(true) })
}

// Return ends an outage of any kind.
func (c *Camera) Return() {
	c.setState(working)
}

func (c *Camera) setState(s state) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = s
}

func (c *Camera) currentState() state {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *Camera) resetConnections() {
	c.markConnections((*connection).reset)
}

func (c *Camera) markConnections(mark func(*connection)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.connections {
		mark(conn)
	}
}

// count adds one to a field of c.counts.
func (c *Camera) count(counter *int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*counter++
}

// admit records a new connection, and gives it the outage that is in progress.
func (c *Camera) admit(conn *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.Connections++
	c.connections[conn] = true
	conn.hung.Store(c.state == hung)
	conn.blind.Store(c.state == blind)
	if c.state == dead {
		conn.reset()
	}
}

func (c *Camera) forget(conn *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.connections, conn)
}
