package output

import (
	"context"
	"errors"
	"time"
)

// An mqttSession is a publisher's work on one connection. It keeps the window full: each answer of the broker lets
// the next message go.
type mqttSession struct {
	*mqttPublisher
	client   mqttClient
	status   *mqttStatus
	inFlight []sentMessage // the oldest first
}

type sentMessage struct {
	*mqttMessage
	answer <-chan error
}

// deliver returns nil once the source has ended, the broker has all of its messages, and its status is offline.
func (s *mqttSession) deliver(ctx context.Context) error {
	if err := s.begin(); err != nil {
		return err
	}
	refresh := time.NewTicker(statusRefresh)
	defer refresh.Stop()
	ended := s.ended // nil once the source has ended
	for {
		if err := s.publishWhatIsDue(); err != nil {
			return err
		}
		s.fillWindow()
		var answer <-chan error
		if len(s.inFlight) > 0 {
			answer = s.inFlight[0].answer
		} else if ended == nil {
			return s.status.publish(s.client, offline)
		}
		var err error
		select {
		case err = <-answer:
			err = s.handleAnswer(err)
		case <-s.status.wrong:
			err = s.status.correct(s.client)
		case <-s.wanted.changed:
		case <-s.extras.changed:
		case <-refresh.C:
			err = s.status.refresh(s.client)
		case <-s.outbox.added:
		case <-ended:
			ended = nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (s *mqttSession) begin() error {
	s.extras.resendAll()
	if s.wanted.get() != "" {
		if err := s.publishStatus(); err != nil {
			return err
		}
	}
	if s.outbox.length() > 0 {
		return nil // the outage is over once the broker takes one of them
	}
	s.endOutage()
	if s.resendsLast && s.last != nil {
		return <-s.client.publish(s.last)
	}
	return nil
}

// publishWhatIsDue sends the status and the extra topics. Those go after "online" and before "offline", as messages do.
func (s *mqttSession) publishWhatIsDue() error {
	for {
		extra, hasExtra := s.extras.next() // before the look at the outbox, so that it overtakes no older message
		isExtraDue := hasExtra && s.isIdle()
		isOnlineDue := s.wanted.get() == online && s.isStatusDue()
		var err error
		switch {
		case isExtraDue && !isOnlineDue:
			err = s.publishExtra(extra)
		case s.isStatusDue():
			err = s.publishStatus()
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// isIdle reports whether the broker has every message so far.
func (s *mqttSession) isIdle() bool { return len(s.inFlight) == 0 && s.outbox.length() == 0 }

// publishExtra waits for the broker's answer. It returns an error if the connection is of no more use.
func (s *mqttSession) publishExtra(extra extraTopic) error {
	answer := <-s.client.publish(s.extras.message(extra))
	if answer == nil {
		s.extras.noteSent(extra)
		s.reporter.progressed()
		return nil
	}
	refusal := s.extras.noteFailure(extra, answer)
	switch {
	case refusal == nil:
		return answer
	case s.extras.areRequired:
		s.wasAccepted = s.extras.wereAccepted
		return refusal
	}
	s.extras.areGivenUp = true
	const text = "the counts go on without those by class and their start times, which the broker refuses"
	s.reporter.host.Log().Warn(text, "source", s.source.Name(), "cause", refusal)
	return nil // if the broker hangs up too, the next use of the connection shows that
}

// isStatusDue reports whether a new status should go out now. "online" goes before the messages that wait, and
// "offline" after them, so that subscribers have the last exits and counts by then.
func (s *mqttSession) isStatusDue() bool {
	switch s.wanted.get() {
	case s.status.published:
		return false
	case online:
		return true
	default:
		return s.isIdle()
	}
}

func (s *mqttSession) publishStatus() error {
	if err := s.status.publish(s.client, s.wanted.get()); err != nil {
		return err
	}
	s.status.watch(s.client)
	s.wasAccepted = true
	return nil
}

func (s *mqttSession) endOutage() {
	if s.pause > 0 {
		s.pause = 0
		s.reporter.connected()
	}
}

func (s *mqttSession) fillWindow() {
	for {
		m, ok := s.outbox.take(s.maySend)
		if !ok {
			return
		}
		s.inFlight = append(s.inFlight, sentMessage{m, s.client.publish(m)})
	}
}

// maySend reports whether the window has room for m. A message that may make the broker hang up is sent alone.
func (s *mqttSession) maySend(m *mqttMessage) bool {
	if s.wanted.get() == online && s.status.published != online { // the source came back a moment ago
		return false
	}
	if len(s.inFlight) == 0 {
		return true
	}
	alone := s.sizes.mustSendAlone(m) || s.sizes.mustSendAlone(s.inFlight[0].mqttMessage)
	return !alone && len(s.inFlight) < s.client.window()
}

// handleAnswer acts on the answer to the oldest message. It returns an error if that must be sent again.
func (s *mqttSession) handleAnswer(answer error) error {
	oldest := &s.inFlight[0]
	if s.countAnswer(oldest.mqttMessage, answer) {
		s.inFlight = s.inFlight[1:]
		return nil
	}
	oldest.answer = answered(answer) // requeue reads it again
	if isError[refusedError](answer) && s.last == nil {
		s.wasAccepted = false
	}
	return answer
}

// countAnswer counts a message as delivered or dropped, and reports whether it is either.
func (s *mqttSession) countAnswer(m *mqttMessage, answer error) bool {
	switch {
	case answer == nil:
		s.last = m
		s.sizes.taken = max(s.sizes.taken, len(m.payload))
		s.reporter.delivered(s.source, published)
	case isError[droppedError](answer):
		s.reporter.dropped(s.source, 1, answer, "topic", m.topic, "bytes", len(m.payload))
		s.reporter.progressed()
	default:
		return false
	}
	s.endOutage()
	return true
}

// requeue puts the unanswered messages back in the outbox, once the connection is closed.
func (s *mqttSession) requeue() {
	var unanswered []*mqttMessage
	for _, sent := range s.inFlight {
		answer := <-sent.answer
		if len(s.inFlight) == 1 && isHangUp(answer) {
			if giveUp := s.sizes.noteHangUp(sent.mqttMessage); giveUp {
				answer = droppedError{errors.New("the broker hangs up on it, so it is probably too large")}
			}
		}
		if !s.countAnswer(sent.mqttMessage, answer) {
			sent.resent = true
			unanswered = append(unanswered, sent.mqttMessage)
		}
	}
	s.outbox.putBack(unanswered)
}

// isHangUp reports whether the answer to a message is only that its connection broke.
func isHangUp(answer error) bool {
	if answer == nil {
		return false
	}
	brokerAnswered := isError[refusedError](answer) || isError[droppedError](answer) || errors.Is(answer, errOverQuota)
	return !brokerAnswered
}

// A sizeLimitFinder finds the messages that are too large for a broker that states no limit, and just hangs up.
//
// A broken connection does not say which message broke it, or whether any did. So the unanswered messages are sent
// again one at a time. One is to blame if it is larger than any that the broker has taken, and three connections break
// on it alone. From then on, a message of at least that size is sent alone, and gets only one try.
type sizeLimitFinder struct {
	taken   int // the largest payload that was delivered
	refused int // the smallest that was blamed, or 0
}

func (f *sizeLimitFinder) mustSendAlone(m *mqttMessage) bool { return m.resent || f.wasRefused(m) }

func (f *sizeLimitFinder) wasRefused(m *mqttMessage) bool {
	return f.refused > f.taken && len(m.payload) >= f.refused
}

// noteHangUp notes that a connection broke while m alone was unanswered, and reports whether to give m up.
func (f *sizeLimitFinder) noteHangUp(m *mqttMessage) (giveUp bool) {
	const tries = 3
	m.hangUps++
	if f.wasRefused(m) {
		return true
	}
	if m.hangUps < tries || len(m.payload) <= f.taken {
		return false
	}
	f.refused = len(m.payload)
	return true
}
