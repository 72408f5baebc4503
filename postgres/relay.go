package postgres

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// quietTime is how long a listener hears nothing before it checks its connection.
const quietTime = 15 * time.Second

// A relay carries live news by NOTIFY. It has transactions of its own, because
// those that notify commit one at a time.
type relay struct {
	config  *pgx.ConnConfig
	db      *sql.DB
	channel string
}

func (r relay) Send(ctx context.Context, packets []string) error {
	_, err := r.db.ExecContext(ctx, `SELECT pg_notify($1, packet) FROM unnest($2::text[]) AS packet`, r.channel, packets)
	return err
}

func (r relay) Listen(ctx context.Context, hear func(string)) error {
	conn, err := pgx.ConnectConfig(ctx, r.config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, "LISTEN "+pgx.Identifier{r.channel}.Sanitize())
	for err == nil {
		err = next(ctx, conn, hear)
	}
	return err
}

func next(ctx context.Context, conn *pgx.Conn, hear func(string)) error {
	waiting, cancel := context.WithTimeout(ctx, quietTime)
	defer cancel()
	notification, err := conn.WaitForNotification(waiting)
	if err == nil {
		hear(notification.Payload)
	}
	if !pgconn.Timeout(err) || ctx.Err() != nil {
		return err
	}
	pinging, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return conn.Ping(pinging)
}
