package sqlstore

import (
	"context"
	"database/sql"
	"sync"
)

// maxPrepared is far more statements than the store has. Only a page's size, which is part of its text, varies much.
const maxPrepared = 500

// A pool is connections, and the statements that have been prepared for them.
// Parsing a statement costs SQLite more than running it. PostgreSQL's driver
// keeps statements itself.
type pool struct {
	*sql.DB
	keeps bool

	mu       sync.Mutex
	prepared map[string]*sql.Stmt // nil for one that is being prepared
}

func newPool(db *sql.DB, keeps bool) *pool {
	return &pool{DB: db, keeps: keeps, prepared: map[string]*sql.Stmt{}}
}

// statement returns a query prepared, or else nil and whether the caller is to see to that.
func (p *pool) statement(query string) (stmt *sql.Stmt, prepare bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stmt, known := p.prepared[query]
	if prepare = !known && p.keeps && len(p.prepared) < maxPrepared; prepare {
		p.prepared[query] = nil
	}
	return stmt, prepare
}

// prepare needs a connection, so it must not be called inside a transaction.
func (p *pool) prepare(ctx context.Context, queries []string) {
	for _, query := range queries {
		stmt, err := p.PrepareContext(ctx, query) //nolint:sqlclosecheck // it lasts until the pool is closed
		p.mu.Lock()
		if p.prepared[query] = stmt; err != nil {
			delete(p.prepared, query) // it runs unprepared, and is tried again
		}
		p.mu.Unlock()
	}
}
