package output

import (
	"context"
	"fmt"
	"time"

	"github.com/weft/weft/buffers"
)

// The pause before connecting again doubles between these.
const shortestMQTTPause, longestMQTTPause = 100 * time.Millisecond, 2 * time.Second

// An mqttPublisher delivers one source's messages and keeps its status, over one connection after another.
// Each source needs a connection of its own, because a connection has only one will.
type mqttPublisher struct {
	source                buffers.Stream
	broker                mqttBroker
	clientID, statusTopic string
	// resendsLast makes it send its last message again after an outage, for a broker that has lost what it retained.
	resendsLast bool
	wanted      *wantedStatus
	extras      *mqttExtras
	outbox      *outbox[*mqttMessage]
	reporter    *lossReporter
	ended       chan struct{} // closed after the last message is added
	done        chan struct{} // closed once it has stopped

	// Only run's goroutine uses the rest.
	wasAccepted bool         // the broker has taken the status, and refused no message before it had taken one
	last        *mqttMessage // that was delivered
	sizes       sizeLimitFinder
	pause       time.Duration // before the latest try to connect; 0 outside an outage
}

// run returns when the source has ended and all is delivered, or ctx is done. It fails only if the broker has turned
// the source away from the start. If that begins later, the broker has changed, and may change back.
func (p *mqttPublisher) run(ctx context.Context) error {
	for {
		err := p.connectAndDeliver(ctx)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if isError[refusedError](err) && !p.wasAccepted {
			return fmt.Errorf("cannot use the broker at %s: %w", p.broker.address, err)
		}
		p.reporter.disconnected(err)
		if isClosed(p.ended) && p.outbox.length() == 0 && !p.extras.areOwed() {
			return nil // the will says that it is offline
		}
		p.pause = min(max(2*p.pause, shortestMQTTPause), longestMQTTPause)
		select {
		case <-time.After(p.pause):
		case <-ctx.Done():
			return nil
		}
	}
}

// connectAndDeliver returns nil once all is delivered, and otherwise why the connection ended.
func (p *mqttPublisher) connectAndDeliver(ctx context.Context) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	status := newMQTTStatus(p.statusTopic)
	client, err := p.broker.connect(ctx, mqttLogin{
		clientID: p.clientID,
		will:     status.message(offline),
		received: status.received,
		lost:     hangUp,
	})
	if err != nil {
		p.sizes = sizeLimitFinder{} // the broker may come back with other limits
		if !p.wasAccepted && !isError[refusedError](err) && !isDialError(err) {
			// The port is open and has never worked, so the URL may be wrong about TLS.
			if schemeErr := p.broker.checkScheme(ctx); schemeErr != nil {
				return schemeErr
			}
		}
		return err
	}
	session := &mqttSession{mqttPublisher: p, client: client, status: status}
	err = session.deliver(ctx)
	if err != nil {
		hangUp(err) // with no DISCONNECT, so that the broker sends the will
		session.requeue()
		return err
	}
	client.disconnect()
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
