// Package sqlite stores an agent's record in a SQLite file, without cgo.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

const readers = 8

// File is the store in the SQLite file at path. [okaygate.Open] creates the
// file if need be, readable by its owner alone; its folder must exist, on a
// local disk. Every commit is synced before it is acknowledged.
func File(path string) okaygate.Store {
	return okaygate.Store(sqlstore.NewSource(func(ctx context.Context) (sqlstore.Database, error) {
		db, err := open(ctx, path)
		if err != nil {
			return db, fmt.Errorf("open the SQLite store %q: %w", path, err)
		}
		return db, nil
	}))
}

func open(ctx context.Context, path string) (sqlstore.Database, error) {
	if path == "" || path == ":memory:" {
		return sqlstore.Database{}, errors.New("it needs a file's path; in a test, use one in t.TempDir()")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return sqlstore.Database{}, err
	}
	// Only a new file is opened here: closing any descriptor of a database
	// would drop the locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return sqlstore.Database{}, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	dsn := uri.String() + "?_busy_timeout=5000"

	// One connection writes, River's jobs included, and each of its
	// transactions takes the write lock first. That is every customer's lock.
	writer, err := sql.Open("sqlite", dsn+"&_journal_mode=WAL&_pragma=synchronous(FULL)&_txlock=immediate")
	if err != nil {
		return sqlstore.Database{}, err
	}
	writer.SetMaxOpenConns(1)
	if err := writer.PingContext(ctx); err != nil {
		return sqlstore.Database{}, errors.Join(err, writer.Close())
	}
	reader, err := sql.Open("sqlite", dsn+"&_pragma=query_only(1)")
	if err != nil {
		return sqlstore.Database{}, errors.Join(err, writer.Close())
	}
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)

	return sqlstore.Database{
		Writer:  writer,
		Reader:  reader,
		Dialect: goose.DialectSQLite3,
		River:   riversqlite.New(writer),
		Now:     func(context.Context, *sql.Tx) (time.Time, error) { return time.Now(), nil },
	}, nil
}
