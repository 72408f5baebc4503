package help

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"html"
	"regexp"
	"runtime"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// An index is an FTS5 table in memory, with a row for each section.
type index struct {
	db        *sql.DB
	languages []stemmer // of its articles
}

// A hit is a section that matches. A higher score is better.
type hit struct {
	section int
	score   float64
}

const (
	maxHits = 200

	// The terms are already split and stemmed, and the ascii tokenizer splits them no further.
	createTable = `CREATE VIRTUAL TABLE sections USING fts5(title, heading, body, content='', tokenize='ascii')`
	insertRow   = `INSERT INTO sections (rowid, title, heading, body) VALUES (?, ?, ?, ?)`
	selectHits  = `SELECT rowid, -bm25(sections, 5, 3, 1) AS score FROM sections WHERE sections MATCH ? ORDER BY score DESC, rowid LIMIT ?`
)

// newIndex returns an index that frees its memory when it is no longer used.
func newIndex(sections []section) (*index, error) {
	ctx := context.Background()
	db, err := sql.Open("sqlite", "file:/"+rand.Text()+"?vfs=memdb")
	if err != nil {
		return nil, err
	}
	// The table exists only while a connection is open, and the pool drops a connection whose
	// query was interrupted. So one connection is kept out of the pool.
	heldConn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.SetMaxOpenConns(1 + runtime.GOMAXPROCS(0))
	x := &index{db: db}
	for _, s := range sections {
		if language := stemmerFor(s.article.Language); !slices.Contains(x.languages, language) {
			x.languages = append(x.languages, language)
		}
	}
	runtime.AddCleanup(x, func(db *sql.DB) { _, _ = heldConn.Close(), db.Close() }, db)
	return x, fillIndex(ctx, heldConn, sections)
}

var linkTarget = regexp.MustCompile(`\]\([^)\s]*\)`)

func fillIndex(ctx context.Context, conn *sql.Conn, sections []section) error {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, createTable); err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, insertRow)
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()

	known := map[[2]string]string{} // the terms of a word in a language, since stemming is slow and words repeat
	for i, s := range sections {
		language := stemmerFor(s.article.Language)
		column := func(texts ...string) string {
			all := splitWords(strings.Join(texts, " "), true)
			for i, word := range all {
				key := [2]string{string(language), word}
				if known[key] == "" {
					known[key] = strings.Join(language.terms(word), " ")
				}
				all[i] = known[key]
			}
			return strings.Join(all, " ")
		}
		title := column(s.article.Title, strings.Join(s.article.Keywords, " "))
		if _, err := insert.ExecContext(ctx, i, title, column(s.Heading), column(html.UnescapeString(linkTarget.ReplaceAllString(s.Text, " ")))); err != nil {
			return err
		}
		// FTS5 gives no weight to a term that half of the rows have, as "refund" may in a small
		// help centre. One empty row for each real row keeps every term from being that common.
		if _, err := insert.ExecContext(ctx, -1-i, "", "", ""); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// search returns the sections that have any of a question's terms, best first.
func (x *index) search(ctx context.Context, question string) (hits []hit, err error) {
	query := ftsQuery(question, x.languages)
	if query == "" {
		return nil, nil
	}
	defer runtime.KeepAlive(x)
	rows, err := x.db.QueryContext(ctx, selectHits, query, maxHits)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var h hit
		if err := rows.Scan(&h.section, &h.score); err != nil {
			return nil, err
		}
		hits = append(hits, h)
	}
	return hits, rows.Err()
}
