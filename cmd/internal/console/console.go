// Package console shares standard error between messages, which scroll, and one status line, which is redrawn.
package console

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// Stderr is the process's standard error.
var Stderr = &Console{Name: "weft", Out: os.Stderr, Columns: func() int { return columns(os.Stderr) }}

// A Console is a stream for people to read. Set its fields before use; its methods are safe for concurrent use.
type Console struct {
	Name    string // starts each message
	Quiet   bool   // shows errors only
	Out     io.Writer
	Columns func() int // 0 unless Out is a terminal

	mu       sync.Mutex
	status   string
	watchers int
}

func columns(file *os.File) int {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return 0
	}
	return cmp.Or(width, 80)
}

// Printf writes a message, unless the console is quiet.
func (c *Console) Printf(format string, args ...any) {
	if !c.Quiet {
		c.Errorf(format, args...)
	}
}

// Errorf writes a message.
func (c *Console) Errorf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(c.Name+": "+fmt.Sprintf(format, args...)+"\n", c.status)
}

// draw leaves the cursor at the start of the status line, so that what another program prints writes over it.
func (c *Console) draw(message, status string) {
	if c.status != "" {
		message = "\r\x1b[K" + message
	}
	c.status = status
	if status != "" {
		message += status + "\r"
	}
	_, _ = io.WriteString(c.Out, message) // there is nowhere to report a failure
}

const redrawEvery = 200 * time.Millisecond

// Watch shows what status returns, on a terminal only, until stop is called. A later watcher covers an earlier one.
func (c *Console) Watch(status func() string) (stop func()) {
	if c.Quiet || c.Columns() == 0 {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers++
	depth := c.watchers
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			c.show(depth, status())
			select {
			case <-time.After(redrawEvery):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watchers--
		c.draw("", "")
	}
}

func (c *Console) show(depth int, status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if depth >= c.watchers {
		c.draw("", fmt.Sprintf("%.*s", max(c.Columns()-1, 0), status)) // a line that wraps cannot be erased
	}
}

// Bar draws a share from 0 to 1.
func Bar(share float64) string {
	const width = 20
	percent := min(max(int(share*100), 0), 100)
	return fmt.Sprintf("[%-*s] %3d%%", width, strings.Repeat("=", percent*width/100), percent)
}
