// Package sqlstore keeps the record in a SQL database. Its statements are
// those that SQLite and PostgreSQL share; a [Database] supplies the rest.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/okaygate/okaygate/internal/telemetry"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Database is an open database and what is particular to its kind.
type Database struct {
	// A transaction on Writer must exclude every other for the same customer.
	Writer  *sql.DB
	Reader  *sql.DB
	Dialect goose.Dialect
	River   riverdriver.Driver[*sql.Tx]

	// Now reads the database's clock, by which all deadlines and leases go.
	Now func(context.Context, *sql.Tx) (time.Time, error)
}

// A Source opens a database. It has no exported field or method, so that the
// root package can offer it without offering the store.
type Source struct {
	open func(context.Context) (Database, error)
}

// NewSource wraps a way to open a database.
func NewSource(open func(context.Context) (Database, error)) Source { return Source{open} }

// Connect opens a source's database as it is.
func Connect(ctx context.Context, source Source) (Database, error) {
	if source.open == nil {
		return Database{}, errors.New(`no store is set; use one such as sqlite.File("okaygate.db")`)
	}
	return source.open(ctx)
}

// A Store is a migrated database.
type Store struct{ db Database }

// Open connects to a database and brings its tables up to date.
func Open(ctx context.Context, source Source, log *slog.Logger) (*Store, error) {
	db, err := Connect(ctx, source)
	if err != nil {
		return nil, err
	}
	s := &Store{db}
	if err := s.migrate(ctx, log); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate the store: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context, log *slog.Logger) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(s.db.Dialect, s.db.Writer, files,
		goose.WithTableName("okaygate_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its format is %d, and this release reads up to %d; upgrade okaygate", current, known)
	}
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	rivers, err := rivermigrate.New(s.db.River, &rivermigrate.Config{Logger: telemetry.WarningsOnly(log)})
	if err != nil {
		return err
	}
	_, err = rivers.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.db.Reader.Close(), s.db.Writer.Close()) }

// Update runs f in a transaction that holds the customer's lock, and commits
// it if f returns nil. Once begun, it outlives ctx, so that an error always
// means that nothing was stored.
func (s *Store) Update(ctx context.Context, customer string, f func(*Tx) error) error {
	return s.transact(ctx, s.db.Writer, nil, customer, f)
}

// View runs f on one snapshot of the store.
func (s *Store) View(ctx context.Context, f func(*Tx) error) error {
	return s.transact(ctx, s.db.Reader, &sql.TxOptions{ReadOnly: true}, "", f)
}

func (s *Store) transact(ctx context.Context, pool *sql.DB, opts *sql.TxOptions, customer string, f func(*Tx) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	ctx = context.WithoutCancel(ctx)
	sqlTx, err := conn.BeginTx(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { _ = sqlTx.Rollback() }()

	now, err := s.db.Now(ctx, sqlTx)
	if err != nil {
		return err
	}
	tx := newTx(ctx, sqlTx, customer, now)
	err = f(tx)
	switch {
	case tx.err != nil:
		return tx.err
	case err != nil:
		return err
	}
	return sqlTx.Commit()
}
