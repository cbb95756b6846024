package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

func (s *Store) file() string { return filepath.Join(s.folder, "camera.db") }

// connect opens a file, or ":memory:", with one connection that lasts.
//
// It keeps SQLite's rollback journal. A write-ahead log needs room on the disk even to read.
func connect(name string) (*sql.DB, error) {
	options := url.Values{"_pragma": {
		"busy_timeout(5000)", // for a backup that is being made
		"secure_delete(on)",  // so that an old password is gone
		"temp_store(memory)",
	}}
	address := url.URL{Path: name}
	db, err := sql.Open("sqlite", "file:"+address.EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

func (s *Store) openFile() (err error) {
	s.db, err = connect(s.file())
	if err != nil {
		return err
	}
	version, err := versionOf(s.db)
	if err == nil && version == 0 {
		err = errors.New("it has no version")
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read; put back a copy, or use another --data: %w", s.file(), err)
	}
	if err := migrate(s.db, version); err != nil {
		return fmt.Errorf("%s: %w", s.file(), err)
	}
	return nil
}

// create builds the database in memory, with whatever an older folder has, and then moves it to the disk.
// So the file is there whole or not at all, whenever the program is killed.
func (s *Store) create() (err error) {
	s.inMemory = true
	s.db, err = connect(":memory:")
	if err != nil {
		return err
	}
	// A day of counts then fits a page, and the file shrinks when events are deleted.
	if _, err := s.db.Exec("PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL"); err != nil {
		return err
	}
	if err := migrate(s.db, 0); err != nil {
		return err
	}
	if err := transact(s.db, s.importVersion1); err != nil {
		return err
	}
	if err := s.moveToDisk(); !IsDiskFull(err) {
		return err
	}
	return nil
}

// moveToDisk makes the file of a database that is in memory. The caller holds s.mu, or is opening the store.
func (s *Store) moveToDisk() error {
	if err := s.lockFolder(); err != nil {
		return err
	}
	if _, err := os.Stat(s.file()); err == nil {
		return fmt.Errorf("something else has made %s meanwhile; start the app again", s.file())
	}
	partial, err := os.OpenFile(s.file()+".partial", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	_ = os.Remove(partial.Name() + "-journal") // which a kill may have left
	if _, err := s.db.Exec("VACUUM INTO ?", partial.Name()); err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), s.file()); err != nil {
		return err
	}
	_ = s.lock.Sync() // the folder, so that the new name lasts; not every file system can
	onDisk, err := connect(s.file())
	if err != nil {
		return err
	}
	_ = s.db.Close()
	s.db = onDisk
	s.inMemory = false
	return nil
}

// lockFolder makes the folder and locks it, unless that is done.
func (s *Store) lockFolder() error {
	if s.lock != nil {
		return nil
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	lock, err := os.Open(s.folder)
	if err != nil {
		return err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		lock.Close()
		return fmt.Errorf("another copy of the program is using %s; stop it, or use another --data", s.folder)
	}
	s.lock = lock // even if the file system has no locks
	return nil
}

// IsDiskFull reports whether an error, of the store or of any file, is for want of room.
func IsDiskFull(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		// SQLite reports a quota as a failed write.
		return failure.Code() == sqlite3.SQLITE_FULL || failure.Code() == sqlite3.SQLITE_IOERR_WRITE
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
