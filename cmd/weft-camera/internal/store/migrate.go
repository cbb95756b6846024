package store

import (
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// migrations make each version of the database from the one before, in the order of their names.
// Add to them, but never change one that was released.
//
//go:embed migrations/*.sql
var migrations embed.FS

// versionOf returns how many migrations a database has had.
func versionOf(db *sql.DB) (version int, err error) {
	err = db.QueryRow("PRAGMA user_version").Scan(&version)
	return version, err
}

// migrate applies those after a version, each whole or not at all.
func migrate(db *sql.DB, version int) error {
	names, err := fs.Glob(migrations, "migrations/*")
	if err != nil {
		return err
	}
	if version < 0 || version > len(names) {
		return errNewerFormat(version, len(names))
	}
	for i, name := range names[version:] {
		script, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		err = transact(db, func(tx *sql.Tx) error {
			_, err := tx.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version+i+1))
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func errNewerFormat(version, known int) error {
	const message = "it has format version %d, but this program reads version %d; update it, or use another --data"
	return fmt.Errorf(message, version, known)
}
