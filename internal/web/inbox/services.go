package inbox

import (
	"context"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/callers"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/staff"
	"github.com/okaygate/okaygate/internal/store"
)

// These interfaces list everything that the inbox can do. Except for signing in and out,
// every method that reads the store takes the reviewer who is asking.

// Sessions signs reviewers in and out.
type Sessions interface {
	SignIn(ctx context.Context, token string) (session string, err error)
	SignInAs(ctx context.Context, r identity.Reviewer) (session string, err error)
	SignedIn(ctx context.Context, session string) (identity.Reviewer, error)
	SignOut(ctx context.Context, session string) error
}

// Views reads what the pages show.
type Views interface {
	Backlog(ctx context.Context, r identity.Reviewer) (staff.Backlog, error)
	Queue(ctx context.Context, r identity.Reviewer, q staff.QueueFilter) (staff.QueuePage, error)
	NextInQueue(ctx context.Context, r identity.Reviewer, q staff.QueueFilter) (string, error)
	Attention(ctx context.Context, r identity.Reviewer) (staff.Attention, error)
	ActionDetails(ctx context.Context, r identity.Reviewer, id string) (staff.ActionDetails, error)
	Conversations(ctx context.Context, r identity.Reviewer, f store.Filter) (staff.ConversationPage, error)
	FindActions(ctx context.Context, r identity.Reviewer, f store.Filter) (staff.ActionPage, error)
	CustomerDetails(ctx context.Context, r identity.Reviewer, id string) (staff.CustomerDetails, error)
	Profile(c identity.Customer) identity.Profile
	Transcript(ctx context.Context, r identity.Reviewer, id string) (staff.Transcript, error)
	Stats(ctx context.Context, r identity.Reviewer, days int) (*stats.Report, error)
}

// Actions reads and decides actions.
type Actions interface {
	Get(ctx context.Context, who identity.Person, id string) (*action.Action, error)
	List(ctx context.Context, r identity.Reviewer, f store.Filter) ([]*action.Action, error)
	GetCall(ctx context.Context, r identity.Reviewer, id string) (*record.Call, *action.Action, error)
	Decide(ctx context.Context, who identity.Person, ch actions.Choice) (*action.Action, error)
	PreviewEdit(ctx context.Context, r identity.Reviewer, ch actions.Choice) (*action.Action, error)
	Resolve(ctx context.Context, r identity.Reviewer, id string, result action.State, note string) (*action.Action, error)
	Claim(ctx context.Context, r identity.Reviewer, id, from string) error
	Unclaim(ctx context.Context, r identity.Reviewer, id string) error
	SetPause(ctx context.Context, r identity.Reviewer, paused bool, reason string) (record.Pause, error)
}

// Calls takes a reviewer's own calls through their gates.
type Calls interface {
	Offered(by callers.Caller) []*gate.Tool
	Preview(ctx context.Context, by callers.Caller, req callers.Request) (callers.Answer, error)
	SubmitPreview(ctx context.Context, by callers.Caller, callID string) (callers.Answer, error)
}

// Chats lets a reviewer take part in a conversation.
type Chats interface {
	TakeOver(ctx context.Context, r identity.Reviewer, id string, only ...turns.Condition) error
	Send(ctx context.Context, who identity.Person, id string, d turns.Draft) (record.Message, time.Time, error)
	Release(ctx context.Context, r identity.Reviewer, id string, only ...turns.Condition) error
	Leave(ctx context.Context, r identity.Reviewer, id string) error
	Close(ctx context.Context, r identity.Reviewer, id string, only ...turns.Condition) error
	Ask(ctx context.Context, r identity.Reviewer, actionID, key, text string) (*action.Action, error)
	AddNote(ctx context.Context, r identity.Reviewer, id, actionID, key, text string) (*record.Note, error)
}

// Files reads the files that customers have sent.
type Files interface {
	Attachment(ctx context.Context, who identity.Person, id string) (attachment.File, error)
}
