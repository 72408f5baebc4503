// Package sqlstore keeps the record in a SQL database. Its statements are
// those that SQLite and PostgreSQL share; a [Database] supplies the rest.
package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/live"
	"github.com/okaygate/okaygate/internal/telemetry"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is a migrated database.
type Store struct {
	db             Database
	writer, reader *pool
	log            *slog.Logger
}

// Open connects to a database and brings its tables up to date. No other
// process can open it until Unlock or Close.
func Open(ctx context.Context, source Source, log *slog.Logger) (*Store, error) {
	db, err := source.connect(ctx)
	if err != nil {
		return nil, err
	}
	db.Unlock = sync.OnceFunc(db.Unlock)
	s := &Store{db, newPool(db.Writer, db.Server == nil), newPool(db.Reader, db.Server == nil), log}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate the store: %w", err), s.Close())
	}
	return s, nil
}

// CheckFormat refuses a database from a later release.
func CheckFormat(ctx context.Context, dialect goose.Dialect, db *sql.DB) error {
	_, err := migrator(ctx, dialect, db)
	return err
}

func migrator(ctx context.Context, dialect goose.Dialect, db *sql.DB) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	ours, err := goose.NewProvider(dialect, db, files,
		goose.WithTableName("okaygate_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return nil, err
	}
	current, known, err := ours.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("its format is %d, and this release reads up to %d; upgrade okaygate", current, known)
	}
	return ours, err
}

func (s *Store) migrate(ctx context.Context) error {
	ours, err := migrator(ctx, s.db.Dialect, s.db.Writer)
	if err != nil {
		return err
	}
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	rivers, err := rivermigrate.New(s.db.River, &rivermigrate.Config{Logger: telemetry.WarningsOnly(s.log)})
	if err != nil {
		return err
	}
	_, err = rivers.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// Unlock lets other processes open the store.
func (s *Store) Unlock() { s.db.Unlock() }

// Relay reaches the other nodes. It is nil if the store is for one machine.
func (s *Store) Relay() live.Relay {
	if s.db.Server == nil {
		return nil
	}
	return s.db.Server.Relay
}

// Close closes the database.
func (s *Store) Close() error {
	defer s.Unlock()
	return errors.Join(s.db.Reader.Close(), s.db.Writer.Close())
}

var (
	errAway = errors.New("the store is not answering")
	errFull = fault.New(fault.ErrUnavailable, "the store's disk is full, so nothing was stored")
)

// Passing reports whether a transaction failed for a reason outside itself, so
// that it is worth trying again.
func Passing(err error) bool { return errors.Is(err, errAway) || errors.Is(err, errFull) }

// Update runs f in a transaction that holds the customer's lock, if one is
// named, and commits it if f returns nil. Once begun, it outlives ctx. So an
// error means that nothing was stored, unless a server was lost in mid-commit.
func (s *Store) Update(ctx context.Context, customer string, f func(*Tx) error) error {
	err := s.transact(ctx, s.writer, &sql.TxOptions{Isolation: sql.LevelReadCommitted}, customer, f)
	if err != nil && s.db.Full(err) {
		s.log.Error("the store's disk is full; free some space, and work goes on", "error", err)
		return errFull
	}
	return err
}

// View runs f on one snapshot of the store.
func (s *Store) View(ctx context.Context, f func(*Tx) error) error {
	return s.transact(ctx, s.reader, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, "", f)
}

func (s *Store) transact(waiting context.Context, pool *pool, opts *sql.TxOptions, customer string, f func(*Tx) error) error {
	away := func(err error) error {
		if err == nil || waiting.Err() != nil && errors.Is(err, waiting.Err()) {
			return err
		}
		return fmt.Errorf("%w: %w", errAway, err)
	}
	connecting, ctx := waiting, context.WithoutCancel(waiting)
	if server := s.db.Server; server != nil {
		var cancel context.CancelFunc
		connecting, cancel = context.WithTimeout(waiting, server.Timeout)
		defer cancel()
		if ctx, cancel = context.WithTimeout(ctx, server.Timeout); opts.ReadOnly {
			ctx = connecting
		}
		defer cancel()
	}
	conn, sqlTx, err := s.begin(connecting, ctx, pool.DB, opts)
	if err != nil {
		return away(err)
	}
	tx := newTx(ctx, &s.db, pool, sqlTx, customer)
	defer func() {
		_, _ = sqlTx.Rollback(), conn.Close() // the first in case f panics
		pool.prepare(ctx, tx.unprepared)
	}()

	if err := tx.begin(); err != nil {
		return away(err)
	}
	if err = f(tx); err == nil {
		err = tx.saveAudit()
		tx.saveTallies()
	}
	err = cmp.Or(tx.err, err)
	if err == nil {
		return away(sqlTx.Commit())
	}
	if sqlTx.Rollback() != nil {
		return away(err) // it was the connection that failed, not the statement
	}
	return err
}

// begin waits for a connection under one context, and begins under another. Once
// a server has restarted, each of the pool's old connections fails one begin.
func (s *Store) begin(connecting, ctx context.Context, pool *sql.DB, opts *sql.TxOptions) (*sql.Conn, *sql.Tx, error) {
	for tries := 0; ; tries++ {
		conn, err := pool.Conn(connecting)
		if err != nil {
			return nil, nil, err
		}
		tx, err := conn.BeginTx(ctx, opts)
		if err == nil {
			return conn, tx, nil
		}
		if _ = conn.Close(); s.db.Server == nil || tries >= pool.Stats().MaxOpenConnections {
			return nil, nil, err
		}
	}
}
