package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
)

type actionsCmd struct {
	List    listActionsCmd `cmd:"" help:"List the actions that wait for staff, oldest first."`
	Show    showActionCmd  `cmd:"" help:"Show all that a decision needs."`
	Approve approveCmd     `cmd:"" help:"Approve an action, as it is or with other arguments."`
	Reject  rejectCmd      `cmd:"" help:"Reject an action."`
	Resolve resolveCmd     `cmd:"" help:"Record the outcome of an action that is unknown or accepted."`
}

// readOnlyReviewer is the reviewer as whom commands read the inbox. Reads are not recorded, so it
// needs no real name.
var readOnlyReviewer = okaygate.Reviewer{Name: "okaygate"}

// shortDigest is how many characters of a digest are printed, and the fewest that --digest accepts.
const shortDigest = 12

type listActionsCmd struct {
	State    []okaygate.ActionState `help:"List those in these states. The default is awaiting_review and unknown." xor:"state" placeholder:"STATE"`
	All      bool                   `help:"List those in any state." xor:"state"`
	Stuck    bool                   `help:"List those that are approved, running or accepted, but held up, and say why." xor:"state"`
	Customer string                 `help:"Only this customer's." placeholder:"ID"`
	Tool     string                 `help:"Only this tool's." placeholder:"NAME"`
	asJSON
}

func (c *listActionsCmd) Run(ctx context.Context, r *invocation) error {
	states := slices.Compact(slices.Sorted(slices.Values(c.State)))
	if c.All || c.Stuck {
		states = []okaygate.ActionState{""}
	} else if len(states) == 0 {
		states = []okaygate.ActionState{okaygate.AwaitingReview, okaygate.Unknown}
	}
	return r.withStore(ctx, func(agent *okaygate.Agent) error {
		all := c.inState(ctx, agent, states[0])
		for _, state := range states[1:] {
			all = merged(all, c.inState(ctx, agent, state), actionID)
		}
		if c.JSON {
			return printJSONList(r.stdout, all)
		}
		if err := actionsTable.print(r.stdout, all); err != nil {
			return err
		}
		if c.All || c.Stuck || len(c.State) > 0 {
			return nil
		}
		stuck, err := agent.Actions(ctx, readOnlyReviewer, okaygate.ActionFilter{Customer: c.Customer, Tool: c.Tool, Stuck: true, Limit: 1})
		if len(stuck) > 0 {
			r.note("Other actions are held up. `okaygate actions list --stuck` shows which, and why.")
		}
		return err
	})
}

// inState lists the actions that are in a state, or in any if it is empty.
func (c *listActionsCmd) inState(ctx context.Context, agent *okaygate.Agent, state okaygate.ActionState) iter.Seq2[okaygate.Action, error] {
	return paged(func(after string) ([]okaygate.Action, error) {
		return agent.Actions(ctx, readOnlyReviewer, okaygate.ActionFilter{State: state, Customer: c.Customer, Tool: c.Tool, Stuck: c.Stuck, After: after})
	}, actionID)
}

func actionID(a okaygate.Action) string { return a.ID }

var actionsTable = listTable[okaygate.Action]{
	titles:   []string{"ID", "DIGEST", "STATE", "CUSTOMER", "SUMMARY"},
	optional: []string{"CAUSE", "FILES", "CHANNEL", "CALLER", "CALLER'S REASON (NOT VERIFIED)"},
	row: func(a okaygate.Action) []string {
		var files string
		if len(a.Attachments) > 0 {
			files = fmt.Sprint(len(a.Attachments))
		}
		return []string{a.ID, a.Digest[:shortDigest], string(a.State), a.Customer, a.Summary, a.Cause, files, a.Channel, a.Caller, quoteExcerpt(a.CallerReason, listedReason)}
	},
}

// These are how many characters of a caller's reason are printed. JSON has all of it.
const (
	listedReason = 60
	shownReason  = 500
)

// quoteExcerpt quotes the start of a caller's words, so that it is clear where they end. It returns "" if there are none.
func quoteExcerpt(words string, maxChars int) string {
	if words == "" {
		return ""
	}
	return strconv.Quote(record.Excerpt(words, maxChars))
}

// unverified labels a caller's words. It returns "" if there are none.
func unverified(words string) string {
	if words == "" {
		return ""
	}
	return "their reason, not verified: " + quoteExcerpt(words, shownReason)
}

type showActionCmd struct {
	ID string `arg:"" help:"The action's ID."`
	asJSON
}

func (c *showActionCmd) Run(ctx context.Context, r *invocation) error {
	return r.withStore(ctx, func(agent *okaygate.Agent) error {
		a, err := agent.Action(ctx, readOnlyReviewer, c.ID)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return r.stdout.json(a)
		}
		var c okaygate.Conversation
		if a.Channel != "" {
			if c, err = agent.Conversation(ctx, readOnlyReviewer, a.Conversation); err != nil {
				return err
			}
		}
		r.stdout.table(describeAction(a, c.Address))
		return nil
	})
}

// describeAction returns an action as rows of a label and a value. It leaves out empty values.
// The address is that of its conversation.
func describeAction(a okaygate.Action, address string) (rows [][]string) {
	add := func(label string, parts ...string) {
		if value := strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "; "); value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	add("summary", a.Summary)
	add("state", string(a.State))
	add("customer", a.Customer)
	add("actor", a.Actor)
	add("channel", identity.DescribeChannel(a.Channel), identity.Customer{ID: a.Customer, Channel: a.Channel}.Assurance())
	add("replies to", address)
	add("caller", a.Caller, unverified(a.CallerReason))
	add("conversation", a.Conversation)
	add("tool", a.Tool)
	add("arguments", string(a.Arguments))
	add("subject", string(a.Subject))
	for _, f := range a.Attachments {
		add("file", f.Name, f.ID)
	}
	add("needs", describeApprovers(a))
	add("why", a.Rule.Reason)
	add("cause", a.Cause)
	add("repeats", a.Repeats)
	for _, change := range a.Changes {
		add("changed", fmt.Sprintf("%s from %s to %s", change.Field, change.From, change.To))
	}
	for _, q := range a.Questions {
		add("question", q.Text)
		switch {
		case q.Unclear:
			add("answer", "not verified, and perhaps to something else: "+quoteExcerpt(q.Answer, len(q.Answer)))
		case q.Answer != "":
			add("answer", "not verified: "+quoteExcerpt(q.Answer, len(q.Answer)))
		}
	}
	for _, d := range a.Decisions {
		decision := fmt.Sprintf("%s by %s at %s", d.Verdict, cmp.Or(d.By, "the customer"), d.At.Format(time.RFC3339))
		switch {
		case d.Role == okaygate.RoleAgent:
			decision, d.Reason = fmt.Sprintf("withdrawn by %s at %s", d.By, d.At.Format(time.RFC3339)), unverified(d.Reason)
		case d.Digest != a.Digest:
			decision += ", of an earlier revision"
		case d.NewRequest:
			decision += ", which does not count, since the edit is a new request"
		case d.Void:
			decision += ", which does not count, since they have been removed"
		}
		add("decision", decision, identity.DescribeDecision(d.Channel), d.Reason)
	}
	add("accepted with", a.Outcome.Accepted)
	add("outcome", a.Outcome.Result, a.Outcome.Reason)
	add("resolved by", a.Outcome.ResolvedBy, a.Outcome.Note)
	if !a.ExpiresAt.IsZero() {
		add("expires", a.ExpiresAt.Format(time.RFC3339))
	}
	add("digest", a.Digest)
	switch a.State {
	case okaygate.AwaitingReview:
		add("to approve", fmt.Sprintf("okaygate actions approve %s --digest %s --as NAME", a.ID, a.Digest[:shortDigest]))
	case okaygate.Unknown, okaygate.Accepted:
		add("to resolve", fmt.Sprintf("look in the backend, then: okaygate actions resolve %s succeeded|failed --as NAME", a.ID))
	}
	return rows
}

func describeApprovers(a okaygate.Action) string {
	rule := a.Rule
	var who []string
	if rule.Confirm || rule.Then == okaygate.Confirm {
		who = append(who, "the customer")
	}
	if rule.Then == okaygate.Review {
		staff := fmt.Sprintf("%d of the reviewers", rule.Quorum)
		if rule.Role != "" {
			staff += strings.TrimSuffix(" with the role "+rule.Role+" or "+a.EscalatedTo, " or ")
		}
		who = append(who, staff)
	}
	return cmp.Or(strings.Join(who, ", then "), "nobody")
}
