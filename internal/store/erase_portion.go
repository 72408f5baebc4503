package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/core/action"
)

// The limits of a [Portion]. They keep its transaction to about a tenth of a second.
const (
	portionConversations = 50
	portionRows          = 2000
	portionBytes         = 4 << 20
)

// A part is a table that holds what conversations contain.
type part struct {
	table string
	size  string // an expression for a row's bytes
	order string // in which a large conversation loses its rows
}

// parts are in the order in which a large conversation loses them. An event may
// refer to an earlier event, a call or an action, so it goes before those.
var parts = []part{
	{"search_queue", "0", ""},
	{"search", "100 * octet_length(terms)", ""}, // each term is on another page of the index
	{"deliveries", "octet_length(data)", ""},
	{"memos", "octet_length(data)", ""},
	{"notes", "octet_length(data)", ""},
	{"attachments", "size", ""}, // its bytes go with each row
	{"sends", "0", ""},
	{"arrivals", "0", ""},
	{"codes", "0", ""},
	{"events", "octet_length(data)", " ORDER BY seq DESC"},
	{"calls", "octet_length(data)", ""},
	{"actions", "octet_length(data)", " ORDER BY id"},
	{"audit", "octet_length(detail)", ""},
}

// where selects what is left to erase of a list of conversations.
func (p part) where(ids string) string {
	if p.table == "audit" {
		return ` WHERE conversation IN ` + ids + ` AND detail <> ''`
	}
	return ` WHERE conversation IN ` + ids
}

// first selects the first $2 rows of the conversation $1.
func (p part) first() string { return `FROM ` + p.table + p.where(`($1)`) + p.order + ` LIMIT $2` }

// erase is the start of the statement that erases rows.
func (p part) erase() string {
	if p.table == "audit" {
		return `UPDATE audit SET detail = ''`
	}
	return `DELETE FROM ` + p.table
}

// A Portion is as much as one short transaction can erase. It is either some whole
// conversations, or some rows of one that is too large for that.
type Portion struct {
	Conversations []string

	part *part // nil if the conversations are whole
	rows int
}

// Whole reports whether nothing of the conversations is left once the portion is erased.
func (p Portion) Whole() bool { return p.part == nil }

// HasAudit reports whether erasing the portion blanks audit entries.
func (p Portion) HasAudit() bool { return p.includes("audit") }

func (p Portion) includes(table string) bool { return p.Whole() || p.part.table == table }

// list returns the conversations as a list of SQL parameters, and their values. A
// short list is padded, so that there are few statements to prepare.
func (p Portion) list() (ids string, args []any) {
	marks := make([]string, portionConversations)
	if len(p.Conversations) == 1 {
		marks = marks[:1]
	}
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
		args = append(args, p.Conversations[min(i, len(p.Conversations)-1)])
	}
	return "(" + strings.Join(marks, ", ") + ")", args
}

// NextPortion returns the next portion of the customer whose lock is held. It is empty if they have no conversation.
func (t *Tx) NextPortion() (Portion, error) {
	ids, err := scan(t, scanString, `SELECT id FROM conversations WHERE customer = $1 ORDER BY id LIMIT $2`, t.Customer, portionConversations)
	if len(ids) == 0 {
		return Portion{}, err
	}
	for ; len(ids) > 1; ids = ids[:len(ids)/2] {
		if fits, err := t.fits(Portion{Conversations: ids}); fits || err != nil {
			return Portion{Conversations: ids}, err
		}
	}
	return t.NextPortionOf(ids[0])
}

// NextPortionOf returns the next portion of one conversation.
func (t *Tx) NextPortionOf(conversation string) (Portion, error) {
	p := Portion{Conversations: []string{conversation}}
	if fits, err := t.fits(p); fits || err != nil {
		return p, err
	}
	for _, part := range parts {
		sizes, err := scan(t, scanInt, `SELECT `+part.size+` `+part.first(), conversation, portionRows)
		if err != nil {
			return p, err
		}
		for bytes := int64(0); p.rows < len(sizes) && bytes < portionBytes; p.rows++ {
			bytes += sizes[p.rows]
		}
		if p.rows > 0 {
			p.part = &part
			break
		}
	}
	return p, nil
}

// fits reports whether whole conversations are within the limits. It reads no more rows than those allow.
func (t *Tx) fits(p Portion) (bool, error) {
	ids, args := p.list()
	var sizes []string
	for _, part := range parts {
		sizes = append(sizes, `SELECT `+part.size+` AS size FROM `+part.table+part.where(ids))
	}
	within, err := scan(t, scanInt, fmt.Sprintf(`SELECT CASE WHEN COUNT(*) <= %d AND COALESCE(SUM(size), 0) <= %d THEN 1 ELSE 0 END FROM (%s LIMIT %d) AS sizes`,
		portionRows, portionBytes, strings.Join(sizes, " UNION ALL "), portionRows+1), args...)
	return slices.Contains(within, 1), err
}

// ActionsIn lists the actions that erasing a portion deletes, oldest first.
func (t *Tx) ActionsIn(p Portion) ([]*action.Action, error) {
	switch {
	case len(p.Conversations) == 0 || !p.includes("actions"):
		return nil, nil
	case !p.Whole():
		return t.readActions(`SELECT id, data `+p.part.first(), p.Conversations[0], p.rows)
	}
	ids, args := p.list()
	found, err := t.readActions(`SELECT id, data FROM actions WHERE conversation IN `+ids, args...)
	return oldestFirst(found), err
}
