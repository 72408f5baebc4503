package eval

import (
	"slices"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/text/suggest"
)

// verbKeys lists the extra keys that each verb accepts.
var verbKeys = map[verb][]string{
	say: {"by", "new_conversation", "attach"}, confirm: {}, withdraw: {"agent", "customer_agent", "reason"},
	callTool: {"by", "agent", "customer_agent", "reason", "idempotency_key"},
	approve:  {"by", "reason", "edit"}, reject: {"by", "reason"}, resolve: {"by", "reason", "outcome"},
	takeOver: {}, release: {}, wait: {}, ask: {"by", "question"}, closeChat: {}, signIn: {},
}

// step reads a step. It returns false if the step has a key that was not understood.
func (r reader) step(v config.Value) (*step, bool) {
	var verbs []string
	for _, verb := range []verb{say, callTool, confirm, withdraw, approve, reject, resolve, ask, takeOver, release, closeChat, signIn, wait} {
		verbs = append(verbs, string(verb))
	}
	extraKeys := slices.Concat(callerKeys, []string{"reason", "idempotency_key", "edit", "outcome", "question", "new_conversation", "attach"})
	f := v.Fields(slices.Concat(verbs, extraKeys, []string{"earlier", "backend", "model", "expect"})...)
	key, value := f.OneOf(verbs...)
	s := &step{
		at: r.place(v), verb: verb(key),
		NewConversation: f.Get("new_conversation").Bool(),
		Attach:          r.files(f.Get("attach")),
		caller:          r.caller(f),
		IdempotencyKey:  f.Get("idempotency_key").NonEmptyText(),
		Reason:          f.Get("reason").NonEmptyText(),
		Question:        f.Get("question").NonEmptyText(),
		Edit:            object(f.Get("edit")),
		Outcome:         action.State(f.Get("outcome").Choice("succeeded", "failed")),
		setup:           r.setup(f),
		Expect:          r.expect(f.Get("expect"), true),
	}
	for _, item := range f.Get("model").Items() {
		s.Model = append(s.Model, r.modelReplies(item.Named("a reply of the model"))...)
	}
	for _, other := range extraKeys {
		if key != "" && f.Get(other).Given() && !slices.Contains(verbKeys[s.verb], other) {
			f.Get(other).Report("%s does not go with %s; remove it", other, key)
		}
	}

	switch s.verb {
	case "":
		if f.Valid() {
			v.Report("this step does nothing; start it with %s", suggest.List(verbs))
		}
	case say:
		if s.Attach == nil {
			s.text = value.NonEmptyText()
		} else if s.text = value.Text(); s.By != nil {
			f.Get("attach").Report("only the customer can attach files; remove attach, or by")
		}
	case takeOver, release, closeChat:
		s.text = value.NonEmptyText()
	case callTool:
		s.target = r.callTarget(value)
	case signIn:
		if !value.Bool() {
			value.Report("sign_in takes only true; remove this step to stay a guest")
		}
	case wait:
		s.wait = duration(value.Duration())
	default:
		s.target = r.fact(value, r.writeTool)
	}
	if s.verb == ask {
		f.Need("question", "say what the reviewer asks")
	}
	if s.verb == resolve {
		f.Need("outcome", "say succeeded or failed")
	}
	if key != "" && s.verb != callTool && s.Expect != nil && s.Expect.Answer != nil {
		f.Get("expect").Report("only a call has an answer; remove answer, or expect actions")
	}
	return s, f.Valid()
}

// modelReplies reads a scripted reply of the model, and repeats it as often as its times key says.
func (r reader) modelReplies(v config.Value) []modelReply {
	l := modelReply{at: r.place(v)}
	if !v.IsMapping() {
		l.Say = v.NonEmptyText()
		return []modelReply{l}
	}
	f := v.Fields("say", "tool", "unknown_tool", "arguments", "calls", "stop", "fails", "times")
	l.Say, l.Fails = f.Get("say").NonEmptyText(), f.Get("fails").Bool()
	l.Stop = f.Get("stop").Choice("max_tokens", "refusal", "model_context_window_exceeded")
	switch key, value := f.OneOf("tool", "unknown_tool", "calls", "fails"); key {
	case "tool", "unknown_tool":
		l.Calls = []fact{r.call(f)}
	case "calls":
		f.OneOf("calls", "arguments")
		for _, item := range nonEmpty(value, config.Value.Items) {
			l.Calls = append(l.Calls, r.call(item.Named("a call").Fields("tool", "unknown_tool", "arguments")))
		}
	default:
		if f.Get("arguments").Given() {
			f.Need("tool", "name the one that these arguments are for")
		}
	}
	return slices.Repeat([]modelReply{l}, max(f.Get("times").Count(maxTimes), 1))
}

func (r reader) call(f config.Fields) fact {
	c := r.calledTool(f, r.tool)
	if arguments := f.Get("arguments"); arguments.IsText() {
		c.Arguments = arguments.JSON() // sent as written, so that it can be malformed
	} else {
		c.Arguments = object(arguments)
	}
	return c
}

// calledTool reads the name of a call's tool, which may be a tool that the model made up.
func (r reader) calledTool(f config.Fields, tool func(config.Value) string) fact {
	key, value := f.OneOf("tool", "unknown_tool")
	if key != "unknown_tool" {
		return fact{Tool: tool(f.Need("tool", "name one"))}
	}
	name := value.NonEmptyText()
	if r.known.has(name) {
		value.Report("there is a tool %s; write tool in place of unknown_tool", name)
	}
	return fact{UnknownTool: name}
}
