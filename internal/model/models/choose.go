package models

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/cache"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/text/spelling"
)

// choiceTimeout is idleTimeout for a model that another can stand in for. Some networks drop packets without a word.
var choiceTimeout = 5 * time.Second

// retryAfter is how long a model that could not be fetched is passed over, so that many cameras wait for it only once.
const retryAfter = 10 * time.Minute

// failedFetches has the last failure of each model that was a choice. fetchLock guards it.
var failedFetches = map[string]failedFetch{}

type failedFetch struct {
	at    time.Time
	cause error
}

// Choices splits a list of named models, such as "yolox-nano,objects". Anything else is one name or path: text with
// no comma, the name of a file, and a path that happens to have a comma.
func Choices(list string) []string {
	if fileio.IsRegular(list) || strings.ContainsAny(list, `./\`) {
		return []string{list}
	}
	choices := strings.Split(list, ",")
	for i := range choices {
		choices[i] = strings.TrimSpace(choices[i])
	}
	return choices
}

// Choose returns the first of some [Choices] that is at hand or can be fetched, and warns of each that it passes over.
// The last needs no choosing, so it is returned without being fetched.
func Choose(ctx context.Context, list string, warn func(message string)) (string, error) {
	choices := Choices(list)
	if len(choices) == 1 {
		return list, nil
	}
	for _, name := range choices {
		if _, isNamed := Named(name); !isNamed {
			hint := spelling.Hint(name, Names())
			return "", fmt.Errorf("the list %q has %q, which is no named model%s", list, name, hint)
		}
	}
	last := len(choices) - 1
	for i, name := range choices[:last] {
		m, _ := Named(name)
		err := m.fetchAsChoice(ctx)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err == nil {
			return name, nil
		}
		warn(fmt.Sprintf("using the model %q, since %q cannot be fetched: %v", choices[i+1], name, err))
	}
	return choices[last], nil
}

func (m Model) fetchAsChoice(ctx context.Context) error {
	if fileio.IsRegular(m.Name) { // a file of that name comes first
		return nil
	}
	folder, err := cache.Path(cacheFolder)
	if err != nil || len(m.missingFrom(folder)) == 0 {
		return err
	}
	return withFetchLock(ctx, func() error {
		failed := failedFetches[m.Name]
		if time.Since(failed.at) < retryAfter {
			return failed.cause
		}
		err := m.fetchMissing(ctx, folder, choiceTimeout)
		if err != nil && ctx.Err() == nil {
			failedFetches[m.Name] = failedFetch{time.Now(), err}
		}
		return err
	})
}
