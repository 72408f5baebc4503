package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/pgtest"
	"github.com/okaygate/okaygate/internal/sqlstore"
	"github.com/okaygate/okaygate/postgres"
)

// The agent's whole suite also runs on PostgreSQL, from the root package.

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"postgres://u:hunter2@127.0.0.1:port/db", "postgres://u:hun/ter2@127.0.0.1/db?sslmode=maybe"} {
		_, err := okaygate.Open(t.Context(), okaygate.Config{Store: postgres.URL(url), Passive: true})
		if said := fmt.Sprint(err); !strings.Contains(said, "its URL can't be used") || strings.Contains(said, "ter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAServersSettingsAreCheckedOrOverridden(t *testing.T) {
	url := pgtest.New(t).URL
	db, err := sqlstore.Connect(t.Context(), sqlstore.Source(postgres.URL(url+"&synchronous_commit=off")))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = db.Reader.Close(), db.Writer.Close() }()
	for setting, want := range map[string]string{"synchronous_commit": "on", "idle_in_transaction_session_timeout": "6s"} {
		var got string
		if err := db.Writer.QueryRowContext(t.Context(), "SHOW "+setting).Scan(&got); err != nil || got != want {
			t.Errorf("%s is %q (%v), want %q", setting, got, err, want)
		}
	}

	if _, err := db.Writer.ExecContext(t.Context(), `CREATE DATABASE old ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]string{
		url + "&search_path=missing":                     "no schema of its search path",
		strings.Replace(url, "/postgres?", "/old?", 1):   "encoding is LATIN1",
		strings.Replace(url, "/postgres?", "/other?", 1): `"other" does not exist`,
	} {
		if _, err := okaygate.Open(t.Context(), okaygate.Config{Store: postgres.URL(url), Passive: true}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
