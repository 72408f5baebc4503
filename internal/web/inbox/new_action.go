package inbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/callers"
	"github.com/okaygate/okaygate/internal/gate"
)

// A new action takes three steps: a tool, its form, and a preview. Sending the form makes a call,
// which runs a read and previews a write. Submitting names only that call, so nothing can come
// between what was shown and what is asked for.

type newActionPage struct {
	*request
	Customer string
	Chat     *transcript // nil unless the call goes into a chat
	Closed   bool        // the chat that was named is closed, so the call is only for its customer
	Tools    []*gate.Tool

	Tool   *gate.Tool // nil until one is chosen
	Form   form
	Reason string
	Key    string // so that a double click makes one call

	Call    *record.Call // what came of the form
	Changed bool         // the call is a new preview, because an earlier one was out of date
}

// loadNewActionPage returns the page for a tool, which may be "", and for a conversation or else a customer.
func (in *inbox) loadNewActionPage(req *request, tool, conversation, customer string) (newActionPage, error) {
	p := newActionPage{request: req, Customer: customer, Tools: in.Calls.Offered(callers.AsStaff(req.Who)), Key: rand.Text()}
	if i := slices.IndexFunc(p.Tools, func(t *gate.Tool) bool { return t.Name == tool }); i >= 0 {
		p.Tool = p.Tools[i]
	} else if tool != "" {
		req.setError(fault.New(fault.ErrNotFound, "there is no tool %.80q; choose another", tool))
	}
	if conversation == "" && customer == "" {
		return p, fault.New(fault.ErrInvalid, "start a new action from a conversation, or from a customer's page")
	}
	if conversation == "" {
		return p, identity.Customer{ID: customer}.Validate()
	}
	chat, err := in.transcript(req, conversation)
	if err != nil {
		return p, err
	}
	p.Customer, p.Closed = chat.Customer.ID, chat.Closed && chat.Caller == ""
	if chat.Caller == "" && !chat.Closed {
		p.Chat = &chat
	}
	return p, identity.Customer{ID: p.Customer}.Validate() // which refuses a guest
}

// Start returns the address of the first step.
func (p newActionPage) Start() string {
	if p.Chat != nil {
		return p.Base + "/new?conversation=" + url.QueryEscape(p.Chat.ID)
	}
	return p.Base + "/new?customer=" + url.QueryEscape(p.Customer)
}

// WithTool returns the address of a tool's form.
func (p newActionPage) WithTool(name string) string {
	return p.Start() + "&tool=" + url.QueryEscape(name)
}

func (in *inbox) newAction(req *request) error {
	query := req.r.URL.Query()
	p, err := in.loadNewActionPage(req, query.Get("tool"), query.Get("conversation"), query.Get("customer"))
	if err != nil {
		return err
	}
	if p.Tool != nil {
		p.Form = newForm(p.Tool.Input, nil)
	}
	return req.render("new", p)
}

func (in *inbox) previewAction(req *request) error {
	call := callers.Request{
		Tool: req.FormValue("tool"), Reason: req.FormValue("reason"), Customer: req.FormValue("customer"), Conversation: req.FormValue("conversation"),
	}
	p, err := in.loadNewActionPage(req, call.Tool, call.Conversation, call.Customer)
	if err != nil {
		return err
	}
	if p.Tool == nil {
		return req.render("new", p)
	}
	from, _ := canon.JSON([]byte(req.FormValue("from"))) // an empty form has none
	p.Form, p.Reason = newForm(p.Tool.Input, from), call.Reason

	var answer callers.Answer
	if call.Arguments, err = p.Form.read(req.FormValue); err == nil {
		if key := req.FormValue("key"); key != "" { // a form that was changed after Back is another call
			call.IdempotencyKey = identity.HashToken(fmt.Sprintf("%q %q %q %q", key, call.Tool, call.Arguments, call.Reason))
		}
		answer, err = in.Calls.Preview(req.r.Context(), callers.AsStaff(req.Who), call)
	}
	if err != nil {
		return req.redirectOrShowError(explainClosed(err), "", func(req *request) error { return req.render("new", p) })
	}
	req.redirect(req.Base + "/new/" + answer.Call.ID)
	return nil
}

// showPreview shows a reviewer's own call: a read's result, a preview, or the form again with why it was refused.
func (in *inbox) showPreview(req *request) error {
	call, a, err := in.Actions.GetCall(req.r.Context(), req.Who, req.r.PathValue("id"))
	switch by := callers.AsStaff(req.Who); {
	case err != nil:
		return err
	case a != nil:
		req.redirect(req.Base + "/actions/" + a.ID)
		return nil
	case call.Caller.Label() != by.Label() || call.Checking():
		req.redirect(req.Base + "/calls/" + call.ID)
		return nil
	}
	p, err := in.loadNewActionPage(req, call.Tool, call.Conversation, "")
	if err != nil {
		return err
	}
	if p.Tool == nil {
		return req.render("new", p)
	}
	query := req.r.URL.Query()
	p.Form, p.Reason, p.Changed = newForm(p.Tool.Input, call.Arguments), call.CallerReason, query.Has("changed")
	if !query.Has("edit") && !p.Closed || call.Preview == nil {
		p.Call = call
	}
	return req.render("new", p)
}

func (in *inbox) submitPreview(req *request) error {
	answer, err := in.Calls.SubmitPreview(req.r.Context(), callers.AsStaff(req.Who), req.r.PathValue("id"))
	switch {
	case errors.Is(err, fault.ErrForbidden):
		return err
	case err != nil:
		return req.redirectOrShowError(explainClosed(err), "", in.showPreview)
	case answer.Call.Preview != nil:
		req.redirect(req.Base + "/new/" + answer.Call.ID + "?changed")
	default:
		req.redirect(req.Base + "/new/" + answer.Call.ID)
	}
	return nil
}

// explainClosed puts the only conflict that a call can meet into words for the page, which then offers a call outside the chat.
func explainClosed(err error) error {
	if errors.Is(err, fault.ErrConflict) {
		return fault.New(fault.ErrConflict, "the conversation has been closed. Send the form again to act outside it")
	}
	return err
}

// Result returns the fields of a read's result.
func (p newActionPage) Result() []pair { return pairs([]byte(p.Call.Answer.String())) }

// CustomerPage returns the address of the customer's page.
func (p newActionPage) CustomerPage() string {
	return p.About(identity.Customer{ID: p.Customer}).URL
}
