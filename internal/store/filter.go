package store

import (
	"cmp"
	"fmt"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
)

// A Filter selects records, oldest first. Empty fields select all.
type Filter struct {
	Conversation, Customer, State, Tool, EscalatedTo string

	Channel    string // that opened the conversation, or the action's conversation
	ExternalID string
	NotClosed  bool

	Role  *string // that an action's reviewers need; empty for none
	Stuck bool    // only the actions that are held up
	Chats bool    // only the conversations that have a model
	Open  bool    // says that the state is an open one, so that an index of those can be used

	Words       string    // a search query
	From, Until time.Time // of a conversation's last message, or when an action was made; Until is left out

	Newest    bool   // first
	ByMessage bool   // orders conversations by their last message, and not by when they began
	After     string // an ID in that order, or with ByMessage a [Listing.Cursor]
	Limit     int

	among, amongArg string // a further condition, and its argument $1; see [Tx.matching]
}

// Restrict narrows a customer's filter to the records that they reach. It returns false if the filter asks for another's.
func (f *Filter) Restrict(who identity.Person) bool {
	customer, ok := who.(identity.Customer)
	if ok {
		f.Customer, f.Channel, f.Conversation = cmp.Or(f.Customer, customer.ID), customer.Channel, cmp.Or(customer.Only(), f.Conversation)
	}
	return !ok || f.Customer == customer.ID
}

func (f Filter) query(columns, table string) (query string, args []any) {
	query = "SELECT " + columns + " FROM " + table + " WHERE true"
	if f.among != "" {
		query, args = query+" AND "+f.among, []any{f.amongArg}
	}
	where := func(condition string, value any) {
		args = append(args, value)
		query += fmt.Sprintf(" AND %s $%d", condition, len(args))
	}
	// A customer has few records, and a state or an external ID can have any number. SQLite
	// can't know that, so their indexes are hidden from it behind an expression.
	state, externalID := "state =", "external_id ="
	if f.Customer != "" {
		state, externalID = "state || '' =", "external_id || '' ="
	}
	conversation, channel := "conversation =", "(SELECT channel FROM conversations WHERE conversations.id = conversation) ="
	if table == "conversations" {
		conversation, channel = "id =", "channel ="
	}
	for _, match := range [][2]string{
		{conversation, f.Conversation}, {"customer =", f.Customer}, {state, f.State}, {"tool =", f.Tool}, {"escalated_to =", f.EscalatedTo},
		{channel, f.Channel}, {externalID, f.ExternalID},
	} {
		if match[1] != "" {
			where(match[0], match[1])
		}
	}
	if f.Role != nil {
		where("role =", *f.Role)
	}
	if f.Open {
		query += " AND ended_at IS NULL"
	}
	if f.NotClosed {
		where("state <>", string(record.Closed))
	}
	if f.Chats {
		query += " AND caller IS NULL"
	}
	if f.Stuck {
		query += " AND stuck IS NOT NULL"
	}
	bound := func(operator string, at time.Time) {
		switch {
		case at.IsZero():
		case table == "actions":
			where("id "+operator, record.FirstID("act", at))
		default:
			where("message_at "+operator, at.UnixMilli())
		}
	}
	bound(">=", f.From)
	bound("<", f.Until)
	beyond, direction := ">", ""
	if f.Newest {
		beyond, direction = "<", " DESC"
	}
	order := " ORDER BY id" + direction
	if f.ByMessage {
		order = " ORDER BY message_at" + direction + ", id" + direction
	}
	if f.After != "" && f.ByMessage {
		at, id := splitCursor(f.After)
		args = append(args, at, id)
		query += fmt.Sprintf(" AND (message_at, id) %s ($%d, $%d)", beyond, len(args)-1, len(args))
	} else if f.After != "" {
		where("id "+beyond, f.After)
	}
	if query += order; f.Limit > 0 {
		query += fmt.Sprintf(" LIMIT %d", f.Limit)
	}
	return query, args
}

// count counts what a filter selects, and so no further than its limit.
func (t *Tx) count(table string, f Filter) (int, error) {
	query, args := f.query("1", table)
	n, err := scan(t, scanInt, "SELECT COUNT(*) FROM ("+query+") AS selected", args...)
	if len(n) == 0 {
		return 0, err
	}
	return int(n[0]), nil
}

// CountActions counts up to the filter's limit.
func (t *Tx) CountActions(f Filter) (int, error) { return t.count("actions", f) }

// CountConversations counts up to the filter's limit.
func (t *Tx) CountConversations(f Filter) (int, error) { return t.count("conversations", f) }
