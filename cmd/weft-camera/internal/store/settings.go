package store

import "database/sql"

// Settings hold for all cameras.
type Settings struct {
	// KeepDays is how long events, thumbnails and clips are kept. 0 is for ever.
	KeepDays int `json:"keep_days"`
	// ClipBytes is the most that each camera's clips may take. 0 is no limit.
	ClipBytes int64   `json:"clip_bytes"`
	Webhook   Webhook `json:"webhook"`
	MQTT      MQTT    `json:"mqtt"`
	// HasHadCamera stays set when the last camera is removed.
	HasHadCamera bool `json:"has_had_camera"`
}

// A Webhook is where events are posted. Its URL and its header are secrets.
type Webhook struct {
	Enabled  bool     `json:"enabled"`
	URL      string   `json:"url,omitempty"`
	Header   string   `json:"header,omitempty"`
	Events   []string `json:"events"`
	Snapshot bool     `json:"snapshot"`
	// Cooldown is in seconds.
	Cooldown float64 `json:"cooldown"`
}

// MQTT is the broker to which events and counts are published.
type MQTT struct {
	Enabled   bool     `json:"enabled"`
	URL       string   `json:"url"`
	User      string   `json:"user"`
	Password  string   `json:"password,omitempty"`
	Prefix    string   `json:"prefix"`
	Events    []string `json:"events"`
	Discovery bool     `json:"discovery"`
}

func defaultSettings() Settings {
	return Settings{
		KeepDays:  30,
		ClipBytes: 1 << 30,
		Webhook:   Webhook{Events: ListedTypes()},
		MQTT:      MQTT{Events: ListedTypes(), Prefix: "weft", Discovery: true},
	}
}

// Settings returns the saved settings.
func (s *Store) Settings() (settings Settings, err error) {
	read := func(row *sql.Rows) error { return row.Scan(jsonColumn{&settings}) }
	err = s.eachRow(read, "SELECT details FROM settings")
	return settings, err
}

// SaveSettings replaces them.
func (s *Store) SaveSettings(settings Settings) error {
	return s.write(func(tx *sql.Tx) error { return saveSettings(tx, settings) })
}

func saveSettings(tx *sql.Tx, settings Settings) error {
	_, err := tx.Exec("REPLACE INTO settings VALUES (1, ?)", jsonColumn{settings})
	return err
}
