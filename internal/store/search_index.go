package store

import (
	"database/sql"
	"encoding/json"
	"maps"
	"slices"

	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/search"
)

// indexBatch is how many events one transaction indexes. On SQLite, other writers wait for it.
const indexBatch = 200

// noteEvent queues a new event for the search index if it has words to find, and notes the time of a message.
func (t *Tx) noteEvent(c *record.Conversation, kind record.Kind, base int64, data any) {
	written := kind == record.KindMessage && roleOf(data) != record.Notice
	if written || kind == record.KindAction && base == 0 {
		t.exec(`INSERT INTO search_queue (conversation, seq) VALUES ($1, $2)`, c.ID, c.LastEvent)
	}
	if stored := t.conversations[c.ID]; written && stored != nil {
		stored.newMessage = true
	}
}

func roleOf(message any) record.Role {
	if m, ok := message.(*record.Message); ok {
		return m.Role
	}
	m, _ := message.(record.Message)
	return m.Role
}

// lockSearch keeps an erasure and the indexer apart, so that nothing is indexed after it has been erased.
func (t *Tx) lockSearch() { t.lock("search") }

// HasUnindexed reports whether any event is queued for the search index.
func (t *Tx) HasUnindexed() (bool, error) {
	found, err := scan(t, scanInt, `SELECT seq FROM search_queue ORDER BY conversation LIMIT 1`)
	return len(found) > 0, err
}

// A queuedEvent is an event with the customer of its conversation.
type queuedEvent struct {
	record.Event
	conversation string
	messageAt    int64
	customer     identity.Customer // only in a conversation's first event of a batch
	address      string            // that its replies are mailed to
}

// IndexQueued adds a batch of queued events to the search index, and reports whether more may be left.
func (t *Tx) IndexQueued(isCredential func(claim string) bool) (more bool, err error) {
	t.lockSearch()
	events, err := t.queuedEvents()
	if len(events) == 0 {
		return false, err
	}
	type source struct {
		kind  search.Kind
		last  queuedEvent
		texts []string
	}
	sources, done := map[string]source{}, [][2]any{}
	add := func(kind search.Kind, id string, e queuedEvent, c identity.Customer, texts []string) {
		p := c.Profile(isCredential)
		sources[id] = source{kind, e, append(append(sources[id].texts, p.ID, p.Name, p.Email, e.address), texts...)}
	}
	for _, e := range events {
		var texts []string
		if e.Message != nil {
			texts = []string{e.Message.Text.String()}
		}
		add(search.Conversations, e.conversation, e, e.customer, texts)
		if a := e.Action; a != nil {
			var arguments any
			_ = canon.Unmarshal(a.Arguments, &arguments) // they are canonical
			texts = appendValues([]string{a.Summary, a.Tool, a.SubjectID}, arguments)
			add(search.Actions, a.ID, e, a.Customer, texts)
			add(search.Conversations, e.conversation, e, a.Customer, texts)
		}
		done = append(done, [2]any{e.conversation, e.Seq})
	}

	ids := slices.Sorted(maps.Keys(sources))
	stored, err := t.storedTerms(ids)
	var rows [][4]any
	for _, id := range ids {
		source := sources[id]
		d := source.kind.Document(stored[id])
		d.Add(source.texts...)
		rows = append(rows, [4]any{id, source.last.conversation, source.last.messageAt, d.Added()})
	}
	// This is one statement, because FTS5 writes a segment for each.
	t.exec(`INSERT INTO search (id, conversation, message_at, terms)
		SELECT value ->> 0, value ->> 1, CAST(value ->> 2 AS BIGINT), value ->> 3 FROM `+t.elements("$1")+` WHERE true
		ON CONFLICT (id) DO UPDATE SET message_at = excluded.message_at, terms = search.terms || excluded.terms`, t.encode(rows))
	t.exec(`DELETE FROM search_queue WHERE conversation BETWEEN $2 AND $3
		AND (conversation, seq) IN (SELECT value ->> 0, CAST(value ->> 1 AS BIGINT) FROM `+t.elements("$1")+`)`,
		t.encode(done), events[0].conversation, events[len(events)-1].conversation)
	return len(events) == indexBatch, err
}

// queuedEvents reads the next batch. An event that can't be decoded is returned
// with no words, so that one damaged record does not stop all indexing.
func (t *Tx) queuedEvents() ([]queuedEvent, error) {
	var last, address string
	return scan(t, func(row row, e *queuedEvent) error {
		var kind, data, conversation sql.RawBytes
		err := row.Scan(&e.conversation, &e.Seq, &kind, &data, &conversation, &e.messageAt)
		if e.Kind = record.Kind(kind); e.Decode(data, nil) != nil {
			e.Message, e.Action = nil, nil
		}
		if e.conversation != last {
			var c record.Conversation
			_ = codec.Unmarshal(conversation, &c)
			e.customer, address, last = c.Customer, c.EmailAddress(), e.conversation
		}
		e.address = address
		return err
	}, `SELECT conversation, seq,
			(SELECT kind FROM events WHERE conversation = queued.conversation AND seq = queued.seq),
			(SELECT data FROM events WHERE conversation = queued.conversation AND seq = queued.seq),
			(SELECT data FROM conversations WHERE id = queued.conversation),
			COALESCE((SELECT message_at FROM conversations WHERE id = queued.conversation), 0)
		FROM search_queue AS queued ORDER BY conversation, seq LIMIT $1`, indexBatch)
}

// storedTerms reads the terms of records, by their IDs.
func (t *Tx) storedTerms(ids []string) (map[string]string, error) {
	stored := map[string]string{}
	_, err := scan(t, func(row row, id *string) error {
		var terms sql.RawBytes
		err := row.Scan(id, &terms)
		stored[*id] = string(terms)
		return err
	}, `SELECT ids.value ->> 0, (SELECT terms FROM search WHERE search.id = ids.value ->> 0) FROM `+t.elements("$1")+` AS ids`,
		t.encode(slices.Collect(slices.Chunk(ids, 1))))
	return stored, err
}

// elements returns a table of the elements of an argument that is a JSON array. Its column is named value.
func (t *Tx) elements(argument string) string {
	if t.db.Server != nil {
		return `json_array_elements(` + argument + `)`
	}
	return `json_each(` + argument + `)`
}

// appendValues appends the strings and numbers in a JSON value.
func appendValues(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(texts, value)
	case json.Number:
		return append(texts, value.String())
	case []any:
		for _, item := range value {
			texts = appendValues(texts, item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			texts = appendValues(texts, value[name])
		}
	}
	return texts
}
