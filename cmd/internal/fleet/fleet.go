// Package fleet runs pipelines on many machines. Temporal places them, notices a dead worker, and retries.
//
// Each named pipeline is a workflow with one endless activity. A batch is a series of small workflows, with an
// activity for each file.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// A Fleet is the workers of one task queue, and what they have been given to do.
type Fleet struct {
	client                     client.Client
	namespace, queue, identity string
	pollDelay                  *pollDelay
	log                        *slog.Logger
}

const (
	dialTime = 5 * time.Second
	// retryEvery is how often Temporal is asked again, while it is away or has no news.
	retryEvery = time.Second
	// maxCalls is how many pipelines are looked at or changed at once.
	maxCalls = 8
)

// Dial connects to Temporal. Of what its SDK has to say, the logger gets only errors.
func Dial(ctx context.Context, options client.Options, queue string, logger *slog.Logger) (*Fleet, error) {
	host, _ := os.Hostname() // without one, the process's id still tells workers apart
	options.Identity = cmp.Or(options.Identity, fmt.Sprintf("%d@%s", os.Getpid(), host))
	options.HostPort = cmp.Or(options.HostPort, client.DefaultHostPort)
	options.Logger = errorsOnly{logger}
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{} // the messages are tiny
	reconnection := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: dialTime}
	reconnection.Backoff.BaseDelay = retryEvery / 4
	reconnection.Backoff.MaxDelay = retryEvery
	delay := &pollDelay{}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{
		grpc.WithConnectParams(reconnection),
		grpc.WithChainUnaryInterceptor(delay.intercept, waitForConnection),
	}

	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %s\n"+
			"  Check that it runs, and --address or TEMPORAL_ADDRESS",
			options.HostPort, strings.TrimPrefix(err.Error(), "failed reaching server: "))
	}
	return &Fleet{
		client:    c,
		namespace: cmp.Or(options.Namespace, client.DefaultNamespace),
		queue:     queue,
		identity:  options.Identity,
		pollDelay: delay,
		log:       logger,
	}, nil
}

// Close ends the connection.
func (f *Fleet) Close() { f.client.Close() }

// errorsOnly leaves out the SDK's warnings, which during an outage are one for every call.
type errorsOnly struct{ *slog.Logger }

var _ log.Logger = errorsOnly{}

func (errorsOnly) Debug(string, ...any) {}
func (errorsOnly) Info(string, ...any)  {}
func (errorsOnly) Warn(string, ...any)  {}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
