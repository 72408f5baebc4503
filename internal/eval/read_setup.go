package eval

import (
	"cmp"
	"encoding/json"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/gate"
)

func (r reader) setup(f config.Fields) setup {
	s := setup{Backend: r.replies(f.Get("backend"))}
	for _, item := range f.Get("earlier").Items() {
		s.Earlier = append(s.Earlier, r.earlierAction(item.Named("an earlier action")))
	}
	return s
}

func (r reader) earlierAction(v config.Value) earlierAction {
	f := v.Fields("tool", "arguments", "state", "ago", "totals", "edited", "edited_from", "subject_id", "subject", "other_customer", "by", "agent", "customer_agent")
	e := earlierAction{
		Tool:          r.writeTool(f.Need("tool", "name a write")),
		Arguments:     object(f.Need("arguments", "give those of its call")),
		State:         action.State(cmp.Or(f.Get("state").Choice("succeeded", "awaiting_review", "accepted", "unknown", "rejected"), "succeeded")),
		Ago:           duration(f.Get("ago").Duration()),
		Edited:        f.Get("edited").Bool(),
		SubjectID:     f.Get("subject_id").NonEmptyText(),
		Subject:       object(f.Get("subject")),
		caller:        r.caller(f),
		OtherCustomer: f.Get("other_customer").Bool(),
	}
	for _, item := range f.Get("edited_from").Items() {
		e.Edited, e.EditedFrom = true, append(e.EditedFrom, object(item))
	}
	var names []string
	if w := r.known.write(e.Tool); w != nil {
		for _, total := range w.Totals {
			names = append(names, total.Name)
		}
	}
	if totals := f.Get("totals"); totals.Given() {
		totals.Fields(names...)
		if raw := totals.JSON(); totals.IsMapping() && json.Unmarshal(raw, &e.Totals) != nil {
			totals.Report("each of totals must be a number")
		}
	}
	return e
}

func (r reader) replies(v config.Value) (replies []*reply) {
	if v.Given() && r.Backend == InGo {
		v.Report("backend is for the tools of a config, and these are written in Go; remove it, and give their functions a fake")
		return nil
	}
	for _, item := range v.Items() {
		replies = append(replies, r.reply(item.Named("a reply")))
	}
	return replies
}

func (r reader) reply(v config.Value) *reply {
	f := v.Fields("tool", "subject_of", "arguments", "times", "optional", "status", "headers", "body", "delay", "fault", "subject_id", "result", "accepted", "not_taken", "failed", "denied")
	p := &reply{
		at:        r.place(v),
		Tool:      r.tool(f.Get("tool")),
		SubjectOf: r.writeTool(f.Get("subject_of")),
		Arguments: object(f.Get("arguments")),
		Times:     f.Get("times").Count(maxTimes),
		Optional:  f.Get("optional").Bool(),
		Status:    f.Get("status").Count(599),
		Body:      f.Get("body").JSON(),
		Delay:     duration(f.Get("delay").Duration()),
		Fault:     f.Get("fault").Choice(drop, unreachable),
		SubjectID: f.Get("subject_id").NonEmptyText(),
		Result:    f.Get("result").JSON(),
		Accepted:  f.Get("accepted").JSON(),
		NotTaken:  f.Get("not_taken").Bool(),
		Failed:    f.Get("failed").NonEmptyText(),
		Denied:    f.Get("denied").NonEmptyText(),
	}
	if headers := object(f.Get("headers")); headers != nil && json.Unmarshal(headers, &p.Headers) != nil {
		f.Get("headers").Report("each header needs one string; put a number in quotes")
	}
	if p.Status != 0 && p.Status < 200 {
		f.Get("status").Report("status can't be %d; use an HTTP status from 200 to 599", p.Status)
	}
	outcome, _ := f.OneOf("fault", "result", "accepted", "not_taken", "failed", "denied")
	for _, key := range []string{"status", "headers", "body", "delay"} {
		if outcome != "" {
			f.OneOf(outcome, key)
		}
	}
	switch key, named := f.OneOf("tool", "subject_of"); {
	case key == "":
		f.Need("tool", "name the one whose request it answers")
	case gate.IsBuiltIn(p.Tool):
		named.Report("%s is built in, and has no backend; remove this reply", p.Tool)
	case p.Accepted != nil && (key != "tool" || r.known[p.Tool] != nil && r.known.write(p.Tool) == nil):
		f.Get("accepted").Report("accepted is only for a write; use result")
	case key == "tool" && f.Get("subject_id").Given():
		f.Get("subject_id").Report("subject_id is only for subject_of; remove it")
	case key == "tool":
	case r.known.write(p.SubjectOf) != nil && r.known.write(p.SubjectOf).Subject == nil:
		named.Report("%s has no subject; remove this reply", p.SubjectOf)
	case !p.isDirect() && f.Valid():
		named.Report("subject_of needs result, failed or denied; to answer a request, name the read that fetches the subject under tool")
	}
	return p
}
