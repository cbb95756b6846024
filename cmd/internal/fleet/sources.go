package fleet

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/pipeline"
)

// Each heartbeat of a pipeline lists the sources that are offline or have failed, which is how the status knows them.
//
// A camera locks out whoever keeps trying a wrong password. Temporal hands the last heartbeat to the next attempt,
// on whichever worker that is, and that attempt disables each source whose login was refused. Only a new workflow
// starts without a heartbeat, and only Apply makes one.
//
// A source knows only of its own run. If a worker and a camera restart together, as after a power cut, the camera may
// refuse for a moment a password that has long worked. So heartbeats also list the sources that have given frames, and
// later attempts trust their logins.

// maxSources bounds each list in a heartbeat, as a source such as shmsrc may bring any number of streams.
const maxSources = 100

// refusedLogins returns the sources that no attempt may run.
func (b beat) refusedLogins() map[string]sourceTrouble {
	refused := map[string]sourceTrouble{}
	for name, trouble := range b.Sources {
		if trouble.LoginRefused {
			refused[name] = trouble
		}
	}
	return refused
}

// recallLogins tells a new pipeline which logins have worked in earlier attempts, and which were refused.
func (t *pipelineTask) recallLogins(p *pipeline.Pipeline) error {
	for _, name := range t.played {
		_ = p.TrustLogin(name) // it may be a stream that a source has passed on
	}
	for name, trouble := range t.refused {
		cause := errors.New(strings.TrimPrefix(trouble.Reason, name+": ")) // the pipeline adds the name again
		if err := p.DisableSource(name, cause); err != nil {
			return err
		}
	}
	return nil
}

// noteSources brings a heartbeat's lists of sources up to date.
func (t *pipelineTask) noteSources(b *beat) {
	stats := t.stats()
	b.Sources = t.troubles(stats)
	b.Played = slices.Clone(t.played)
	for _, name := range slices.Sorted(maps.Keys(stats.Sources)) {
		hasPlayed := stats.Sources[name].Frames > 0 && stats.Live
		if hasPlayed && !slices.Contains(b.Played, name) && len(b.Played) < maxSources {
			b.Played = append(b.Played, name)
		}
	}
}

// troubles returns the sources that are not online.
func (t *pipelineTask) troubles(stats pipeline.Stats) map[string]sourceTrouble {
	all := map[string]sourceTrouble{}
	for _, name := range slices.Sorted(maps.Keys(stats.Sources)) {
		source := stats.Sources[name]
		switch {
		case source.Err != nil:
			isRefused := errors.Is(source.Err, pipeline.ErrLoginRefused)
			all[name] = sourceTrouble{Reason: reason(source.Err, t.Line), Failed: true, LoginRefused: isRefused}
		case !source.Online && stats.Live && len(all) < maxSources:
			all[name] = sourceTrouble{Reason: t.whyOffline(name)}
		}
	}
	maps.Copy(all, t.refused)
	return all
}

func (t *pipelineTask) whyOffline(source string) string {
	text := "no frames are coming"
	if warning, found := t.warnings.Load(source); found {
		text += "; its latest warning was: " + warning.(string)
	}
	return reason(errors.New(text), t.Line)
}

// retryDelay returns the wait before the attempt that follows a failed one.
func (t *pipelineTask) retryDelay(last beat) time.Duration {
	sources := len(t.stats().Sources)
	if sources > 0 && sources == len(last.refusedLogins()) { // it would have no source to run
		return untilApplied
	}
	return backOff(time.Second, last.Setbacks)
}

// A warningRecorder is a log handler that keeps each element's latest warning. That is where a source that keeps
// trying to connect says why.
type warningRecorder struct {
	slog.Handler
	latest  *sync.Map // a message for each element's name
	element string
}

func (r warningRecorder) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		r.latest.Store(r.element, record.Message)
	}
	return r.Handler.Handle(ctx, record)
}

func (r warningRecorder) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if attr.Key == "element" {
			r.element = attr.Value.String()
		}
	}
	r.Handler = r.Handler.WithAttrs(attrs)
	return r
}
