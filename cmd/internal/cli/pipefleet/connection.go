package pipefleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/cmd/internal/console"
	"github.com/weft/weft/cmd/internal/fleet"
)

// settings are the flags of Temporal's own command, each of which overrides one of its variables.
var settings = []struct {
	flag, variable, usage string
	isSwitch              bool
}{
	{"address", "TEMPORAL_ADDRESS", "Temporal's `HOST:PORT`, by default localhost:7233", false},
	{"namespace", "TEMPORAL_NAMESPACE", "Temporal's `NAMESPACE`, if not the default one", false},
	{"api-key", "TEMPORAL_API_KEY", "an API `KEY`, which turns TLS on", false},
	{"tls", "TEMPORAL_TLS", "use TLS", true},
	{"tls-ca-path", "TEMPORAL_TLS_SERVER_CA_CERT_PATH", "the `FILE` of the server's authority", false},
	{"tls-cert-path", "TEMPORAL_TLS_CLIENT_CERT_PATH", "the `FILE` of the client's certificate", false},
	{"tls-key-path", "TEMPORAL_TLS_CLIENT_KEY_PATH", "the `FILE` of its key", false},
	{"tls-server-name", "TEMPORAL_TLS_SERVER_NAME", "the `NAME` in the server's certificate", false},
	{"tls-disable-host-verification", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION", "trust any server", true},
	{"config-file", "TEMPORAL_CONFIG_FILE", "Temporal's TOML `FILE` of settings", false},
	{"profile", "TEMPORAL_PROFILE", "the `PROFILE` in that file", false},
}

// A connection is how to reach a fleet.
type connection struct {
	root            *cobra.Command
	queue, identity string
}

func newConnection(root *cobra.Command) *connection {
	c := &connection{root: root}
	flags := root.PersistentFlags()
	for _, s := range settings {
		usage := s.usage + " ($" + s.variable + ")"
		if s.isSwitch {
			flags.Bool(s.flag, false, usage)
		} else {
			flags.String(s.flag, "", usage)
		}
	}
	flags.StringVar(&c.queue, "task-queue", "weft", "the fleet's `NAME`, where several share a namespace")
	flags.StringVar(&c.identity, "identity", "",
		"the `NAME` of this process in Temporal and in the status, by default PID@HOST")
	return c
}

// LookupEnv implements [envconfig.EnvLookup].
func (c *connection) LookupEnv(variable string) (string, bool) {
	for _, s := range settings {
		flag := c.root.PersistentFlags().Lookup(s.flag)
		if s.variable == variable && flag.Changed {
			return flag.Value.String(), true
		}
	}
	return os.LookupEnv(variable)
}

// Environ implements [envconfig.EnvLookup].
func (*connection) Environ() []string { return os.Environ() }

// with connects, and does work.
func (c *connection) with(ctx context.Context, work func(*fleet.Fleet) error) error {
	if c.queue == "" || strings.Contains(c.queue, "/") {
		return cli.Misuse(errors.New(`--task-queue must be a name with no "/"`))
	}
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: c})
	if err != nil {
		return fmt.Errorf("Temporal's settings: %w", err) //nolint:staticcheck // it is a name
	}
	options.Identity = c.identity
	f, err := fleet.Dial(ctx, options, c.queue, slog.New(slog.NewTextHandler(messages{}, nil)))
	if err != nil {
		return err
	}
	defer f.Close()
	return work(f)
}

// messages puts a log's lines on the console, clear of a progress bar.
type messages struct{}

func (messages) Write(line []byte) (int, error) {
	console.Stderr.Printf("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
