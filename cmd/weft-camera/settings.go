package main

import (
	"context"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// settings returns those that are in force. The flag --clip-bytes overrides what is saved.
func (a *app) settings() store.Settings {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.saved
	if a.clipBytes != nil {
		s.ClipBytes = *a.clipBytes
	}
	return s
}

// saveSettings does not save the flag, which holds for one run.
func (a *app) saveSettings(s store.Settings) error {
	if a.clipBytes != nil {
		s.ClipBytes = a.saved.ClipBytes
	}
	if err := a.store.SaveSettings(s); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.saved = s
	return nil
}

// editableSettings are those that the page may change.
type editableSettings struct {
	KeepDays   int           `json:"keep_days"`
	ClipBudget string        `json:"clip_budget"`
	Webhook    store.Webhook `json:"webhook"`
	MQTT       store.MQTT    `json:"mqtt"`
}

func editableOf(s store.Settings) editableSettings {
	return editableSettings{s.KeepDays, formatBytes(s.ClipBytes), s.Webhook, s.MQTT}
}

// shownSettings are what the page may know of them.
type shownSettings struct {
	KeepDays        int      `json:"keep_days"`
	ClipBudget      string   `json:"clip_budget"`
	ClipBudgetFixed bool     `json:"clip_budget_fixed"`
	Labels          []string `json:"labels"`
	DefaultClasses  []string `json:"default_classes"`
	Webhook         struct {
		store.Webhook
		Host      string `json:"host"`
		HasHeader bool   `json:"has_header"`
	} `json:"webhook"`
	MQTT struct {
		store.MQTT
		HasPassword bool `json:"has_password"`
	} `json:"mqtt"`
}

func (a *app) shownSettings() shownSettings {
	s := a.settings()
	shown := shownSettings{
		KeepDays: s.KeepDays, ClipBudget: formatBytes(s.ClipBytes), ClipBudgetFixed: a.clipBytes != nil,
		Labels: a.labels, DefaultClasses: a.classes,
	}
	shown.Webhook.Host = serverOf(s.Webhook.URL).Host
	shown.Webhook.HasHeader = s.Webhook.Header != ""
	shown.MQTT.HasPassword = s.MQTT.Password != ""
	s.Webhook.URL, s.Webhook.Header, s.MQTT.Password = "", "", ""
	shown.Webhook.Webhook, shown.MQTT.MQTT = s.Webhook, s.MQTT
	return shown
}

// patched returns the settings with a JSON merge patch of the editable ones applied, and checked.
// A saved secret is not sent to another server, unless the patch gives it again.
func (a *app) patched(ctx context.Context, s store.Settings, patch []byte) (store.Settings, error) {
	before := editableOf(s)
	edited, err := merge(before, patch)
	if err != nil {
		return s, err
	}
	if !isSameServer(edited.Webhook.URL, before.Webhook.URL) {
		before.Webhook.Header = ""
	}
	if !isSameServer(tidyMQTT(edited.MQTT).URL, before.MQTT.URL) {
		before.MQTT.Password = ""
	}
	edited, _ = merge(before, patch) // again, now that the secrets which must not go along are gone

	if err := checkKeepDays(edited.KeepDays); err != nil {
		return s, badRequest{err}
	}
	s.KeepDays = edited.KeepDays
	if edited.ClipBudget != before.ClipBudget {
		if a.clipBytes != nil {
			return s, refuse("the clip budget is set by --clip-bytes; start the app without that to set it here")
		}
		s.ClipBytes, err = parseBytes(edited.ClipBudget)
		if err != nil {
			return s, err
		}
		if s.ClipBytes > 0 && !strings.ContainsAny(edited.ClipBudget, "kKmMgGtT") { // "10" would delete every clip
			return s, refuse("give the clip budget with its unit, such as 10 GB")
		}
	}
	s.Webhook, s.MQTT = tidyWebhook(edited.Webhook), tidyMQTT(edited.MQTT)
	return s, checkAlerts(ctx, s)
}

func (a *app) patchSettings(ctx context.Context, patch []byte) error {
	return a.change(func() error {
		old := a.settings()
		s, err := a.patched(ctx, old, patch)
		if err != nil {
			return err
		}
		save := func() error { return a.saveSettings(s) }
		if s.KeepDays == old.KeepDays && s.ClipBytes == old.ClipBytes {
			err = save()
		} else {
			err = makingRoom(save, func() { a.deleteFiles(s) })
			defer a.sweeper.wake()
		}
		if err == nil {
			a.forEachAtOnce(func(c *camera) { c.adoptSettings(old, s) })
		}
		return err
	})
}

// deleteFiles deletes those of each camera that some settings would not keep.
func (a *app) deleteFiles(s store.Settings) {
	for _, c := range a.list() {
		c.deleteFiles(retentionOf(c.settings(), s))
	}
}

func (c *camera) adoptSettings(old, s store.Settings) {
	if s.ClipBytes != old.ClipBytes {
		c.set(clipsName, "max-bytes", strconv.FormatInt(s.ClipBytes, 10))
		c.deleteClips(retentionOf(c.settings(), s))
	}
	if !reflect.DeepEqual(s.Webhook, old.Webhook) {
		c.restartAlerts(noCleanup, webhookTitle)
	}
	if !reflect.DeepEqual(s.MQTT, old.MQTT) {
		c.restartAlerts(cleanupFor(old.MQTT, s.MQTT), mqttTitle)
	}
}

// sizePattern leaves out commas, which some write for a decimal point and others between thousands.
var sizePattern = regexp.MustCompile(`^[\d.]+ ?[a-zA-Z]*$`)

// parseBytes reads a size such as 10GB, 1.5 GiB or 1000000.
func parseBytes(text string) (int64, error) {
	text = strings.TrimSpace(text)
	bytes, err := humanize.ParseBytes(text)
	isRoundedToNoLimit := bytes == 0 && strings.ContainsAny(text, "123456789")
	if err != nil || bytes > math.MaxInt64 || isRoundedToNoLimit || !sizePattern.MatchString(text) {
		return 0, refuse("%.40q is not a size such as 500MB or 10GB, nor 0 for no limit", text)
	}
	return int64(bytes), nil
}

// formatBytes writes a size as it was most likely typed: in the units that make the shortest text that is exact.
func formatBytes(bytes int64) string {
	if bytes == 0 {
		return "0"
	}
	for _, text := range []string{humanize.Bytes(uint64(bytes)), humanize.IBytes(uint64(bytes))} {
		if parsed, _ := parseBytes(text); parsed == bytes {
			return strings.Replace(text, ".0 ", " ", 1)
		}
	}
	return strconv.FormatFloat(float64(bytes)/1e6, 'f', -1, 64) + " MB"
}
