// Package store keeps the camera app's cameras, shapes, events and counts in an SQLite file in its data folder.
//
// Changes that users make are written at once. Events and counts wait in memory for the next [Store.Flush], so that no
// camera waits for the disk, and so that they outlast a time when it is full.
package store

import (
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// A Store is an open data folder. It is safe for concurrent use.
type Store struct {
	folder string

	mu       sync.Mutex // held for each use of db
	db       *sql.DB
	inMemory bool     // the file has yet to be made
	lock     *os.File // nil until there is a folder to lock

	pending pending
}

// Open opens a data folder, or makes one, and keeps other copies of the program out of it. If the disk is too full to
// make the database, it is kept in memory until a [Store.Flush] finds room.
func Open(folder string) (*Store, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	s := &Store{folder: folder}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) open() error {
	if err := s.lockFolder(); err != nil && !IsDiskFull(err) {
		return err
	}
	_, err := os.Stat(s.file())
	switch {
	case errors.Is(err, os.ErrNotExist):
		err = s.create()
	case err == nil:
		err = s.openFile()
	}
	if err != nil {
		return err
	}
	return s.loadTotals()
}

// Close does not flush.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		_ = s.db.Close() // each transaction has been committed
	}
	if s.lock != nil {
		// A process that is being started holds a copy of it for a moment, so to close it is not enough.
		_ = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN)
		_ = s.lock.Close()
	}
}

// CameraFolder has a camera's thumbnails, and its clips' folder.
func (s *Store) CameraFolder(camera string) string { return filepath.Join(s.folder, "cameras", camera) }

// ClipFolder has a camera's clips.
func (s *Store) ClipFolder(camera string) string {
	return filepath.Join(s.CameraFolder(camera), "clips")
}

// ThumbnailFile names an event's thumbnail.
func (s *Store) ThumbnailFile(e Event) string {
	return filepath.Join(s.CameraFolder(e.Camera), e.ID+".jpg")
}

// NewID returns an id for a camera, a shape or an event.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// write runs a function in a transaction. It fails unless the change is then on the disk.
func (s *Store) write(change func(*sql.Tx) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeLocked(change)
}

func (s *Store) writeLocked(change func(*sql.Tx) error) error {
	if s.inMemory {
		if err := s.moveToDisk(); err != nil {
			return err
		}
	}
	return transact(s.db, change)
}

func transact(db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // on a full disk, SQLite has done so itself
		return err
	}
	return tx.Commit()
}

// eachRow calls a function for each row of a query's result. That must not use the store.
func (s *Store) eachRow(read func(*sql.Rows) error, query string, arguments ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows, err := s.db.Query(query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// A jsonColumn reads and writes a value as JSON text.
type jsonColumn struct{ value any }

func (c jsonColumn) Scan(column any) error {
	text, _ := column.(string)
	if err := json.Unmarshal([]byte(text), c.value); err != nil {
		return fmt.Errorf("the database is damaged: %w", err)
	}
	return nil
}

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}
