package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Camera is what is kept of one. Copies share their slices, so those must not be changed in place.
type Camera struct {
	// ID names its files and its source element, so that no text of a user's need do so.
	ID string `json:"id"`
	Options
	Connection
	// HasPlayed says that the camera has taken its present login.
	HasPlayed bool `json:"has_played"`
	// Argument is the [DigestOf] the source as the command line last gave it, if it did.
	Argument string `json:"argument,omitempty"`
	// Shapes has the deleted ones too.
	Shapes []Shape `json:"-"`
}

// A Connection is how a camera is reached.
type Connection struct {
	// Source is a URL, a device or a file's path. A URL may hold a login, which is then used in place of the next two.
	Source   string `json:"source"`
	User     string `json:"user"`
	Password string `json:"password"`
	// Fingerprint is the SHA-256 of the one certificate to trust, if the system's trust will not do.
	Fingerprint string `json:"fingerprint"`
}

// Options are those settings of a camera that hold no secret.
type Options struct {
	Name   string `json:"name"`
	Paused bool   `json:"paused"`
	// Classes is the labels to look for. With none, they are the app's.
	Classes []string `json:"classes"`
	// MaxRate is the most frames a second that the detector sees. 0 is all.
	MaxRate int   `json:"max_rate"`
	Sleep   Sleep `json:"sleep"`
	// Encode makes H.264 of its video, even if that could be recorded as it is. Not every browser plays H.265.
	Encode bool `json:"encode"`
	// KeepDays, if set, is used in place of that of the [Settings].
	KeepDays *int `json:"keep_days"`
	// AlertName is what MQTT topics and webhooks call the camera. It stays when the camera is renamed.
	AlertName string `json:"alert_name"`
	// Muted keeps its events out of the alerts.
	Muted bool `json:"muted"`
}

// A Sleep says where a camera's decoder may sleep while the picture is still.
type Sleep string

// The choices of sleep.
const (
	// SleepPrompt is only where the sizes of coded frames can wake it, so that nothing is late.
	SleepPrompt Sleep = "prompt"
	// SleepDeep is also where it must compare key frames.
	SleepDeep Sleep = "deep"
	// SleepNever also runs the model on a picture that is still.
	SleepNever Sleep = "never"
)

var (
	idPattern = regexp.MustCompile(`^[a-z0-9]{1,32}$`)
	// word has the accents and vowel signs that follow letters, and not the marks that follow an emoji.
	word = regexp.MustCompile(`(?:\pL\pM*|\p{Nd})+`)
)

// IsID reports whether text can be an id. Those are safe as the names of files.
func IsID(text string) bool { return idPattern.MatchString(text) }

// DigestOf recognises a source again, without keeping a password that may since have been changed.
func DigestOf(source string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(source))) }

// NewCamera returns a camera with the default options, and an alert name that none of the others has.
func NewCamera(name string, others []Camera) Camera {
	words := strings.Join(word.FindAllString(strings.ToLower(name), -1), "-")
	stem := cmp.Or(strings.Trim(fmt.Sprintf("%.50s", words), "-"), "camera")
	c := Camera{ID: NewID(), Options: Options{Name: name, AlertName: stem, MaxRate: 10, Sleep: SleepPrompt}}
	hasSameName := func(other Camera) bool { return other.AlertName == c.AlertName }
	for number := 2; slices.ContainsFunc(others, hasSameName); number++ {
		c.AlertName = fmt.Sprint(stem, "-", number)
	}
	return c
}

// ShapesOf returns the shapes of some kinds that are not deleted.
func (c Camera) ShapesOf(kinds ...Kind) (shapes []Shape) {
	for _, s := range c.Shapes {
		if !s.IsDeleted() && slices.Contains(kinds, s.Kind) {
			shapes = append(shapes, s)
		}
	}
	return shapes
}

// Shape finds one by its id, even if it is deleted.
func (c Camera) Shape(id string) (_ Shape, found bool) {
	for _, s := range c.Shapes {
		if s.ID == id {
			return s, true
		}
	}
	return Shape{}, false
}

// WithShape returns the camera with a shape added, or put in place of the one that has its id.
func (c Camera) WithShape(shape Shape) Camera {
	c.Shapes = slices.Clone(c.Shapes)
	at := slices.IndexFunc(c.Shapes, func(s Shape) bool { return s.ID == shape.ID })
	if at < 0 {
		c.Shapes = append(c.Shapes, shape)
	} else {
		c.Shapes[at] = shape
	}
	return c
}

// Cameras returns all, in the order in which they were added.
func (s *Store) Cameras() (cameras []Camera, err error) {
	read := func(row *sql.Rows) error {
		var c Camera
		err := row.Scan(jsonColumn{&c}, jsonColumn{&c.Shapes})
		cameras = append(cameras, c)
		return err
	}
	err = s.eachRow(read, `
		SELECT details,
			(SELECT json_group_array(json(details) ORDER BY position) FROM shapes WHERE camera = cameras.id)
		FROM cameras ORDER BY position`)
	return cameras, err
}

// SaveCamera adds a camera with its shapes, or replaces it.
func (s *Store) SaveCamera(c Camera) error {
	return s.write(func(tx *sql.Tx) error { return saveCamera(tx, c) })
}

func saveCamera(tx *sql.Tx, c Camera) error {
	const orUpdate = " ON CONFLICT (id) DO UPDATE SET details = excluded.details"
	if _, err := tx.Exec("INSERT INTO cameras (id, details) VALUES (?, ?)"+orUpdate, c.ID, jsonColumn{c}); err != nil {
		return err
	}
	for _, shape := range c.Shapes {
		const insert = "INSERT INTO shapes (id, camera, details) VALUES (?, ?, ?)"
		if _, err := tx.Exec(insert+orUpdate, shape.ID, c.ID, jsonColumn{shape}); err != nil {
			return err
		}
	}
	return nil
}

// RemoveCamera deletes a camera that has stopped, with its shapes, events and counts. It leaves its files.
func (s *Store) RemoveCamera(c Camera) error {
	if err := s.DeleteEvents(context.Background(), c.ID, endOfTime); err != nil {
		return err
	}
	s.mu.Lock() // until what waits is forgotten too, so that no flush writes it
	defer s.mu.Unlock()
	err := s.writeLocked(func(tx *sql.Tx) error {
		_, err := tx.Exec(`
			DELETE FROM counts WHERE shape IN (SELECT id FROM shapes WHERE camera = ?1);
			DELETE FROM totals WHERE shape IN (SELECT id FROM shapes WHERE camera = ?1);
			DELETE FROM shapes WHERE camera = ?1;
			DELETE FROM events WHERE kind IN (SELECT id FROM event_kinds WHERE camera = ?1);
			DELETE FROM event_kinds WHERE camera = ?1;
			DELETE FROM cameras WHERE id = ?1`, c.ID)
		return err
	})
	if err == nil {
		s.pending.forget(c)
	}
	return err
}
