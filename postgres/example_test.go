package postgres_test

import (
	"context"
	"log"
	"os"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
	"github.com/okaygate/okaygate/postgres"
)

// Each node opens the same database. Any of them can then take any input, and
// they finish the work of one that stops.
func ExampleURL() {
	agent, err := okaygate.Open(context.Background(), okaygate.Config{
		Model: claude.New(claude.Config{}),
		Store: postgres.URL(os.Getenv("DATABASE_URL")),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()
}
