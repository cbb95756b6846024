package pipefleet

import (
	"fmt"
	"time"

	"github.com/weft/weft/cmd/internal/fleet"
)

const heartbeatUsage = "the `PERIOD` of heartbeats, which Temporal Cloud bills; work moves after six are missed"

// A period is the value of --heartbeat. It implements pflag.Value.
type period time.Duration

func (*period) Type() string { return "duration" }

func (p *period) String() string {
	if *p == 0 {
		return ""
	}
	return time.Duration(*p).String()
}

func (p *period) Set(text string) error {
	const shortest, longest = fleet.DefaultHeartbeat, fleet.LongestHeartbeat
	d, err := time.ParseDuration(text)
	if err != nil || d < shortest || d > longest {
		return fmt.Errorf("it must be a time from %v to %v, such as 10s", shortest, longest)
	}
	*p = period(d)
	return nil
}
