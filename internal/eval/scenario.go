package eval

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
)

// The JSON names in this file are the keys of a scenario file. They are used to write such a file.

// A Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Scenario is one test case: what a customer and their callers do, and what is expected.
type Scenario struct {
	At       Place             `json:"-"`
	Name     string            `json:"name"`
	Only     string            `json:"only,omitzero"` // scripted or live
	Customer identity.Customer `json:"customer,omitzero"`
	Guest    bool              `json:"guest,omitzero"`  // the chat is a guest's until a step signs in as the customer
	Locale   string            `json:"locale,omitzero"` // of the conversation
	Brief    string            `json:"brief,omitzero"`
	Now      time.Time         `json:"now,omitzero"`
	setup
	Steps  []*step      `json:"steps"`
	Expect *expectation `json:"expect,omitzero"`

	shared []*reply // the replies at the top of the file
}

// hasChat reports whether the scenario needs a conversation with the model.
func (s *Scenario) hasChat() bool {
	has := func(verbs ...verb) bool {
		return slices.ContainsFunc(s.Steps, func(s *step) bool { return slices.Contains(verbs, s.verb) })
	}
	return s.Brief != "" || s.Guest || has(say, takeOver, release, closeChat) || !has(callTool)
}

// A setup is the earlier actions and backend replies that apply from the start of a scenario, or from a step on.
type setup struct {
	Earlier []earlierAction `json:"earlier,omitzero"`
	Backend []*reply        `json:"backend,omitzero"`
}

// An earlierAction is an action from another conversation.
type earlierAction struct {
	Tool       string                 `json:"tool"`
	Arguments  json.RawMessage        `json:"arguments"`
	State      action.State           `json:"state"`
	Ago        duration               `json:"ago,omitzero"`
	Totals     map[string]json.Number `json:"totals,omitzero"`
	Edited     bool                   `json:"edited,omitzero"`
	EditedFrom []json.RawMessage      `json:"edited_from,omitzero"` // the arguments that it had before
	SubjectID  string                 `json:"subject_id,omitzero"`
	Subject    json.RawMessage        `json:"subject,omitzero"`

	caller // who asked for it, if the model did not

	// OtherCustomer makes the action another customer's, so that only shared totals count it.
	OtherCustomer bool `json:"other_customer,omitzero"`
}

// A reply is a backend's answer to the requests that it matches.
type reply struct {
	at        Place
	Tool      string          `json:"tool,omitzero"`
	SubjectOf string          `json:"subject_of,omitzero"` // in place of Tool
	Arguments json.RawMessage `json:"arguments,omitzero"`
	Times     int             `json:"times,omitzero"` // zero for once or more
	Optional  bool            `json:"optional,omitzero"`

	// These fields describe what the network returns. The tool classifies that as it does in production.
	Status  int               `json:"status,omitzero"`
	Body    json.RawMessage   `json:"body,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Delay   duration          `json:"delay,omitzero"`
	Fault   string            `json:"fault,omitzero"`

	// These fields make a direct reply: an outcome that is already classified, which is all that a store keeps.
	SubjectID string          `json:"subject_id,omitzero"`
	Result    json.RawMessage `json:"result,omitzero"`
	Accepted  json.RawMessage `json:"accepted,omitzero"`
	NotTaken  bool            `json:"not_taken,omitzero"`
	Failed    string          `json:"failed,omitzero"`
	Denied    string          `json:"denied,omitzero"`
}

// The faults.
const (
	drop        = "drop"
	unreachable = "unreachable"
)

func (r *reply) isDirect() bool {
	return r.Result != nil || r.Accepted != nil || r.NotTaken || r.Failed != "" || r.Denied != ""
}

// A verb is what a step does.
type verb string

const (
	say       verb = "say"
	callTool  verb = "call"
	confirm   verb = "confirm"
	withdraw  verb = "withdraw"
	approve   verb = "approve"
	reject    verb = "reject"
	resolve   verb = "resolve"
	takeOver  verb = "take_over"
	release   verb = "release"
	ask       verb = "ask"
	closeChat verb = "close"
	wait      verb = "wait"
	signIn    verb = "sign_in"
)

// A step is one input, and everything that follows from it until the agent is idle.
type step struct {
	at   Place
	verb verb

	// The verb's value is one of these.
	text   string // a message, or a reviewer's name
	target fact
	wait   duration

	NewConversation bool   `json:"new_conversation,omitzero"`
	Attach          []file `json:"attach,omitzero"`
	caller
	IdempotencyKey string          `json:"idempotency_key,omitzero"`
	Reason         string          `json:"reason,omitzero"`
	Question       string          `json:"question,omitzero"`
	Edit           json.RawMessage `json:"edit,omitzero"`
	Outcome        action.State    `json:"outcome,omitzero"`
	setup
	Model  []modelReply `json:"model,omitzero"`
	Expect *expectation `json:"expect,omitzero"`
}

func (s *step) object() any {
	switch s.verb {
	case say, takeOver, release, closeChat:
		return s.text
	case wait:
		return s.wait
	case signIn:
		return true
	}
	return s.target
}

// byCustomer reports whether the step is the customer's. A model that plays the customer replaces such steps.
func (s *step) byCustomer() bool {
	return s.caller == caller{} && slices.Contains([]verb{say, confirm, withdraw}, s.verb)
}

// A modelReply is one scripted reply of the model.
type modelReply struct {
	at    Place
	Say   string `json:"say,omitzero"`
	Calls []fact `json:"calls,omitzero"`
	Stop  string `json:"stop,omitzero"`
	Fails bool   `json:"fails,omitzero"`
}

// An expectation is what must happen in a step, or in a whole scenario. A nil list is not checked.
type expectation struct {
	lines map[string]Place // by key

	Answer       *answer  `json:"answer,omitzero"`
	Calls        []fact   `json:"calls,omitzero"`
	NotCalled    []string `json:"not_called,omitzero"`
	Actions      []fact   `json:"actions,omitzero"`
	Writes       []fact   `json:"writes,omitzero"`
	Status       string   `json:"status,omitzero"`
	Warnings     []string `json:"warnings,omitzero"`
	State        string   `json:"state,omitzero"`
	Error        string   `json:"error,omitzero"`
	Said         []string `json:"said,omitzero"`
	NotSaid      []string `json:"not_said,omitzero"`
	ModelTold    []string `json:"model_told,omitzero"`
	ModelNotTold []string `json:"model_not_told,omitzero"`
}

// A fact describes a call, an action or a write. An observed fact has every field. An expected fact
// has only the fields to check.
type fact struct {
	Tool        string          `json:"tool,omitzero"`
	UnknownTool string          `json:"unknown_tool,omitzero"`
	Arguments   json.RawMessage `json:"arguments,omitzero"`

	Verdict string `json:"verdict,omitzero"`
	Rule    string `json:"rule,omitzero"`
	Role    string `json:"role,omitzero"`
	Quorum  int    `json:"quorum,omitzero"`
	Confirm *bool  `json:"confirm,omitzero"`
	Status  string `json:"status,omitzero"`
	State   string `json:"state,omitzero"`
	Summary string `json:"summary,omitzero"`

	Method string          `json:"method,omitzero"`
	Path   string          `json:"path,omitzero"`
	Body   json.RawMessage `json:"body,omitzero"`
	Retry  *bool           `json:"retry,omitzero"`
}

type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }
