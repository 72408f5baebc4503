package inbox

import (
	"slices"
	"strconv"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/staff"
	"github.com/okaygate/okaygate/internal/store"
)

// A transcript is the data of the template of that name.
type transcript struct {
	staff.Transcript
	Base string
}

func (in *inbox) transcript(req *request, id string) (transcript, error) {
	t, err := in.Views.Transcript(req.r.Context(), req.Who, id)
	return transcript{t, req.Base}, err
}

func (in *inbox) conversation(req *request) error {
	t, err := in.transcript(req, req.r.PathValue("id"))
	if err != nil {
		return err
	}
	filter := store.Filter{Conversation: t.ID}
	if t.Partial {
		filter.Newest, filter.Limit = true, staff.MaxCalls
	}
	actions, err := in.Actions.List(req.r.Context(), req.Who, filter)
	if err != nil {
		return err
	}
	return req.render("conversation", conversationPage{req, t, actions})
}

type conversationPage struct {
	*request
	Chat    transcript
	Actions []*action.Action
}

// Mine reports whether this reviewer has the conversation.
func (p conversationPage) Mine() bool { return p.Who.Is(p.Chat.Holder()) }

// OpenActions counts the actions that would outlast the conversation.
func (p conversationPage) OpenActions() int {
	return len(slices.DeleteFunc(slices.Clone(p.Actions), func(a *action.Action) bool { return !a.State.Open() }))
}

// NotesPart has all of the conversation's notes.
func (p conversationPage) NotesPart() notesPart {
	return notesPart{request: p.request, Page: "/conversations/" + p.Chat.ID, Notes: p.Chat.Notes, Links: true}
}

// asShown is the condition that whoever had the conversation on the form's page still has it.
func (req *request) asShown() turns.Condition { return turns.HeldBy(req.FormValue("holder")) }

func (in *inbox) takeOver(req *request) error {
	return in.afterHolderChange(req, in.Chats.TakeOver(req.r.Context(), req.Who, req.r.PathValue("id"), req.asShown()))
}

func (in *inbox) release(req *request) error {
	return in.afterHolderChange(req, in.Chats.Release(req.r.Context(), req.Who, req.r.PathValue("id"), req.asShown()))
}

func (in *inbox) leave(req *request) error {
	return in.afterHolderChange(req, in.Chats.Leave(req.r.Context(), req.Who, req.r.PathValue("id")))
}

func (in *inbox) closeConversation(req *request) error {
	seen, _ := strconv.ParseInt(req.FormValue("seen"), 10, 64) // without it, every message is new
	return in.afterHolderChange(req, in.Chats.Close(req.r.Context(), req.Who, req.r.PathValue("id"), req.asShown(), turns.ReadUpTo(seen)))
}

// afterHolderChange keeps a reply that has been typed and not sent, which a redirect would lose.
func (in *inbox) afterHolderChange(req *request, err error) error {
	if err == nil && !isBlank(req.FormValue("text")) {
		return in.conversation(req)
	}
	return in.afterConversationChange(req, err)
}

func (in *inbox) reply(req *request) error {
	_, _, err := in.Chats.Send(req.r.Context(), req.Who, req.r.PathValue("id"), turns.Draft{Key: req.FormValue("key"), Text: req.FormValue("text")})
	return in.afterConversationChange(req, err)
}

func (in *inbox) afterConversationChange(req *request, err error) error {
	return req.redirectOrShowError(err, "/conversations/"+req.r.PathValue("id"), in.conversation)
}

func (in *inbox) call(req *request) error {
	call, a, err := in.Actions.GetCall(req.r.Context(), req.Who, req.r.PathValue("id"))
	if err != nil {
		return err
	}
	return req.render("call", struct {
		*request
		Call   *record.Call
		Action *action.Action
	}{req, call, a})
}
