package sqlstore

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/okaygate/okaygate/internal/action"
)

// A storedAction remembers the state and digest that the table holds.
type storedAction struct {
	*action.Action
	state  action.State
	digest string
}

func (t *Tx) readActions(query string, args ...any) ([]*action.Action, error) {
	found, err := records[action.Action](t, query, args...)
	for i, a := range found {
		if t.actions[a.ID] == nil {
			t.actions[a.ID] = &storedAction{a, a.State, a.Digest}
		}
		found[i] = t.actions[a.ID].Action
	}
	return found, err
}

// Action reads an action.
func (t *Tx) Action(id string) (*action.Action, error) {
	if stored := t.actions[id]; stored != nil {
		return stored.Action, nil
	}
	found, err := t.readActions(`SELECT data FROM actions WHERE id = $1`, id)
	return only("action", id, found, err)
}

// Actions lists actions.
func (t *Tx) Actions(f Filter) ([]*action.Action, error) {
	query, args := f.query("data", "actions")
	return t.readActions(query, args...)
}

// OpenActions lists the open actions of the customer whose lock is held.
func (t *Tx) OpenActions() ([]*action.Action, error) {
	return t.readActions(`SELECT data FROM actions WHERE customer = $1 AND ended_at IS NULL`, t.Customer)
}

// RecentActions lists a customer's actions that are open, belong to a
// conversation, or ended after a time.
func (t *Tx) RecentActions(customer, conversation string, since time.Time) ([]*action.Action, error) {
	return t.readActions(`SELECT data FROM actions WHERE id IN (
			SELECT id FROM actions WHERE customer = $1 AND ended_at IS NULL
			UNION SELECT id FROM actions WHERE conversation = $2
			UNION SELECT id FROM actions WHERE customer = $1 AND ended_at > $3
		) ORDER BY id`, customer, conversation, since.UnixMilli())
}

// DueActions lists those whose wait has run out or whose retry has come.
// While writes are paused, it leaves out those that only wait to run.
func (t *Tx) DueActions(limit int) ([]Due, error) {
	pause, err := t.Pause()
	if err != nil {
		return nil, err
	}
	if pause.Paused {
		return t.due("actions", limit, `state NOT IN ('approved', 'running')`)
	}
	return t.due("actions", limit)
}

// CountOpenActions counts them by state, for all customers.
func (t *Tx) CountOpenActions() (map[action.State]int64, error) {
	counts := map[action.State]int64{action.AwaitingCustomer: 0, action.AwaitingReview: 0, action.Approved: 0, action.Running: 0, action.Unknown: 0}
	_, err := scan(t, func(rows *sql.Rows, state *action.State) error {
		var n int64
		err := rows.Scan(state, &n)
		counts[*state] = n
		return err
	}, `SELECT state, COUNT(*) FROM actions
		WHERE state IN ('awaiting_customer', 'awaiting_review', 'approved', 'running', 'unknown') GROUP BY state`)
	return counts, err
}

// SaveAction stores a new action, or changes one that this transaction read.
// The change is a compare-and-set on state and digest.
func (t *Tx) SaveAction(a *action.Action) {
	var endedAt time.Time
	if !a.State.Open() {
		endedAt = a.MovedAt
	}
	values := []any{a.ID, string(a.State), a.Digest, millis(a.DueAt()), millis(endedAt), t.encode(a), a.Need.Role, optional(a.EscalatedTo)}
	if was := t.actions[a.ID]; was == nil {
		t.exec(`INSERT INTO actions (id, state, digest, due_at, ended_at, data, role, escalated_to, conversation, customer, tool)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`, append(values, a.Conversation, a.Customer.ID, a.Tool)...)
	} else if t.exec(`UPDATE actions SET state = $2, digest = $3, due_at = $4, ended_at = $5, data = $6, role = $7, escalated_to = $8
			WHERE id = $1 AND state = $9 AND digest = $10`, append(values, string(was.state), was.digest)...) != 1 && t.err == nil {
		t.err = fmt.Errorf("action %s changed under its customer's lock", a.ID)
	}
	t.actions[a.ID] = &storedAction{a, a.State, a.Digest}
}
