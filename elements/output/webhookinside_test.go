package output

import (
	"testing"
	"time"
)

// SetWebhookPause fixes the pause before another try, for a test that is not parallel.
func SetWebhookPause(t *testing.T, pause time.Duration) {
	shortest, longest := shortestWebhookPause, longestWebhookPause
	t.Cleanup(func() { shortestWebhookPause, longestWebhookPause = shortest, longest })
	shortestWebhookPause, longestWebhookPause = pause, pause
}

func TestRetryAfterIsSecondsOrADateAndBounded(t *testing.T) {
	now := time.Date(2030, time.January, 2, 3, 4, 5, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"7":                             7 * time.Second,
		"4000000000":                    time.Minute,
		"Wed, 02 Jan 2030 03:04:15 GMT": 10 * time.Second,
		"Wed, 02 Jan 2030 03:04:00 GMT": 0,
		"-1":                            0,
		"soon":                          0,
		"":                              0,
	} {
		if got := retryAfter(value, now); got != want {
			t.Errorf("%q gives %v, want %v", value, got, want)
		}
	}
}
