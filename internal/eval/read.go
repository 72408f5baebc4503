package eval

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/near"
)

const maxTimes = 1000

// A reader reads one file. What it returns is sound only if it reports nothing.
type reader struct {
	*Runner
	known toolbox
	file  string
}

func (r reader) place(v config.Value) Place { return Place{r.file, v.Line()} }

func (r reader) scenarios(root config.Value) (all []*Scenario) {
	f := root.Fields("customer", "backend", "scenarios")
	customer, shared := r.customer(f.Get("customer")), r.replies(f.Get("backend"))
	list := f.Need("scenarios", "list them under scenarios, each with a name and steps")
	lines := map[string]int{}
	for _, item := range filled(list, config.Value.Items) {
		s := r.scenario(item.Named("a scenario"), customer)
		if first, repeated := lines[s.Name]; repeated && s.Name != "" {
			item.Report("the scenario on line %d has this name too; rename one", first)
		}
		s.shared, lines[s.Name] = shared, item.Line()
		all = append(all, s)
	}
	return all
}

// filled reads a list that may be absent, but not empty.
func filled[T any](v config.Value, read func(config.Value) []T) []T {
	items := read(v)
	if v.Empty() {
		v.Report("%s is empty; fill it in, or remove it", v.Name())
	}
	return items
}

func (r reader) scenario(v config.Value, customer *identity.Customer) *Scenario {
	f := v.Fields("name", "only", "customer", "brief", "now", "earlier", "backend", "steps", "expect")
	s := &Scenario{
		At:      r.place(v),
		Name:    strings.Join(strings.Fields(f.Need("name", "say what it shows").Words()), " "),
		Only:    f.Get("only").Choice("scripted", "live"),
		Brief:   f.Get("brief").Words(),
		Now:     moment(f.Get("now")),
		setting: r.setting(f),
		Expect:  r.expect(f.Get("expect"), false),
	}
	if customer = cmp.Or(r.customer(f.Get("customer")), customer); customer != nil {
		s.Customer = *customer
	} else {
		f.Need("customer", "give their ID, here or at the top of the file")
	}
	if f.Get("brief").Given() {
		f.Need("expect", "one that has a brief is judged only by how it ends, so say that")
	} else {
		f.Need("steps", "start with one such as {say: Hello}")
	}

	sound, expects := f.Sound(), s.Expect != nil
	for _, item := range filled(f.Get("steps"), config.Value.Items) {
		step, ok := r.step(item.Named("a step"))
		s.Steps, sound, expects = append(s.Steps, step), sound && ok, expects || step.Expect != nil
	}
	if sound && !expects && len(s.Steps) > 0 && s.Brief == "" {
		v.Report("this scenario expects nothing; add expect to it, or to one of its steps")
	}
	return s
}

func moment(v config.Value) time.Time {
	text := v.Words()
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	if text != "" {
		v.Report("now can't be %q; write it like 2026-01-31T09:00:00Z", text)
	}
	return time.Time{}
}

func (r reader) customer(v config.Value) *identity.Customer {
	if !v.Given() {
		return nil
	}
	var c identity.Customer
	if v.IsMapping() {
		f := v.Fields("id", "claims", "actor")
		c.ID, c.Actor = f.Need("id", "give one").Words(), f.Get("actor").Words()
		_ = canon.Unmarshal(object(f.Get("claims")), &c.Claims) // there may be none
	} else {
		c.ID = v.Words()
	}
	if err := c.Validate(); err != nil && c.ID != "" {
		v.Report("%v", err)
	}
	return &c
}

func (r reader) reviewer(v config.Value) *identity.Reviewer {
	if !v.Given() {
		return nil
	}
	var who identity.Reviewer
	if v.IsMapping() {
		f := v.Fields("name", "roles")
		who.Name, who.Roles = f.Need("name", "give one").Words(), f.Get("roles").List()
	} else {
		who.Name = v.Words()
	}
	if err := who.Validate(); err != nil && who.Name != "" {
		v.Report("%v", err)
	}
	return &who
}

// object reads a mapping as JSON. With nothing under its key, it is empty.
func object(v config.Value) json.RawMessage {
	switch raw := v.JSON(); {
	case raw == nil, v.IsMapping():
		return raw
	case string(raw) != "null":
		v.Report("%s must be a mapping; write it as {name: value}", v.Name())
	}
	return json.RawMessage("{}")
}

// tool reads the name of one of the agent's tools.
func (r reader) tool(v config.Value) string {
	name := v.Words()
	r.checkTool(v, name)
	return name
}

func (r reader) checkTool(v config.Value, name string) {
	if name != "" && !r.known.has(name) {
		v.Report("there is no tool %s; %s", name, near.Hint(name, append(slices.Sorted(maps.Keys(r.known)), gate.HandOver)))
	}
}

// write is tool, for one that makes actions.
func (r reader) write(v config.Value) string {
	name := r.tool(v)
	if r.known.has(name) && r.known.write(name) == nil {
		v.Report("%s is a read, so it has no actions and writes nothing; name a write", name)
	}
	return name
}

func (r reader) setting(f config.Fields) setting {
	s := setting{Backend: r.replies(f.Get("backend"))}
	for _, item := range f.Get("earlier").Items() {
		s.Earlier = append(s.Earlier, r.earlier(item.Named("an earlier action")))
	}
	return s
}

func (r reader) earlier(v config.Value) earlier {
	f := v.Fields("tool", "arguments", "state", "ago", "totals", "edited", "subject_id")
	e := earlier{
		Tool:      r.write(f.Need("tool", "name a write")),
		Arguments: object(f.Need("arguments", "give those of its call")),
		State:     action.State(cmp.Or(f.Get("state").Choice("succeeded", "awaiting_review", "unknown", "rejected"), "succeeded")),
		Ago:       duration(f.Get("ago").Duration()),
		Edited:    f.Get("edited").Bool(),
		SubjectID: f.Get("subject_id").Words(),
	}
	var names []string
	if w := r.known.write(e.Tool); w != nil {
		for _, total := range w.Totals {
			names = append(names, total.Name)
		}
	}
	if len(names) > 0 && e.State != action.Rejected {
		f.Need("totals", "say what it added, as in {"+names[0]+": 100}")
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
	f := v.Fields("tool", "subject_of", "arguments", "times", "optional", "status", "body", "delay", "fault", "subject_id", "result", "failed", "denied")
	p := &reply{
		at:        r.place(v),
		Tool:      r.tool(f.Get("tool")),
		SubjectOf: r.write(f.Get("subject_of")),
		Arguments: object(f.Get("arguments")),
		Times:     f.Get("times").Count(maxTimes),
		Optional:  f.Get("optional").Bool(),
		Status:    f.Get("status").Count(599),
		Body:      f.Get("body").JSON(),
		Delay:     duration(f.Get("delay").Duration()),
		Fault:     f.Get("fault").Choice(drop, unreachable),
		SubjectID: f.Get("subject_id").Words(),
		Result:    f.Get("result").JSON(),
		Failed:    f.Get("failed").Words(),
		Denied:    f.Get("denied").Words(),
	}
	if p.Status != 0 && p.Status < 200 {
		f.Get("status").Report("status can't be %d; use an HTTP status from 200 to 599", p.Status)
	}
	ending, _ := f.OneOf("fault", "result", "failed", "denied")
	for _, key := range []string{"status", "body", "delay"} {
		if ending != "" {
			f.OneOf(ending, key)
		}
	}
	switch key, named := f.OneOf("tool", "subject_of"); {
	case key == "":
		f.Need("tool", "name the one whose request it answers")
	case p.Tool == gate.HandOver:
		named.Report("%s is built in, and has no backend; remove this reply", p.Tool)
	case key == "tool" && f.Get("subject_id").Given():
		f.Get("subject_id").Report("subject_id is only for subject_of; remove it")
	case key == "tool":
	case r.known.write(p.SubjectOf) != nil && r.known.write(p.SubjectOf).Subject == nil:
		named.Report("%s has no subject; remove this reply", p.SubjectOf)
	case !p.judged() && f.Sound():
		named.Report("subject_of needs result, failed or denied; to answer a request, name the read that fetches the subject under tool")
	}
	return p
}

// particulars are the keys that only some steps have.
var particulars = map[verb][]string{
	say: {"by", "new_conversation"}, confirm: {}, withdraw: {"reason"},
	approve: {"by", "reason", "edit"}, reject: {"by", "reason"}, resolve: {"by", "reason", "outcome"},
	takeOver: {}, release: {}, wait: {},
}

// step is false if it has a key that was not understood.
func (r reader) step(v config.Value) (*step, bool) {
	var verbs []string
	for _, verb := range []verb{say, confirm, withdraw, approve, reject, resolve, takeOver, release, wait} {
		verbs = append(verbs, string(verb))
	}
	some := []string{"by", "reason", "edit", "outcome", "new_conversation"}
	f := v.Fields(slices.Concat(verbs, some, []string{"earlier", "backend", "model", "expect"})...)
	key, value := f.OneOf(verbs...)
	s := &step{
		at: r.place(v), verb: verb(key),
		NewConversation: f.Get("new_conversation").Bool(),
		By:              r.reviewer(f.Get("by")),
		Reason:          f.Get("reason").Words(),
		Edit:            object(f.Get("edit")),
		Outcome:         action.State(f.Get("outcome").Choice("succeeded", "failed")),
		setting:         r.setting(f),
		Expect:          r.expect(f.Get("expect"), true),
	}
	for _, item := range f.Get("model").Items() {
		s.Model = append(s.Model, r.lines(item.Named("a reply of the model"))...)
	}
	for _, other := range some {
		if key != "" && f.Get(other).Given() && !slices.Contains(particulars[s.verb], other) {
			f.Get(other).Report("%s does not go with %s; remove it", other, key)
		}
	}

	switch s.verb {
	case "":
		if f.Sound() {
			v.Report("this step does nothing; start it with %s", near.List(verbs))
		}
	case say, takeOver, release:
		s.text = value.Words()
	case wait:
		s.wait = duration(value.Duration())
	default:
		s.target = r.fact(value, r.write)
	}
	if s.verb == resolve {
		f.Need("outcome", "say succeeded or failed")
	}
	return s, f.Sound()
}

// lines reads a scripted reply, as many times as it is given.
func (r reader) lines(v config.Value) []line {
	l := line{at: r.place(v)}
	if !v.IsMapping() {
		l.Say = v.Words()
		return []line{l}
	}
	f := v.Fields("say", "tool", "unknown_tool", "arguments", "calls", "stop", "fails", "times")
	l.Say, l.Fails = f.Get("say").Words(), f.Get("fails").Bool()
	l.Stop = f.Get("stop").Choice("max_tokens", "refusal", "model_context_window_exceeded")
	switch key, value := f.OneOf("tool", "unknown_tool", "calls", "fails"); key {
	case "tool", "unknown_tool":
		l.Calls = []fact{r.call(f)}
	case "calls":
		f.OneOf("calls", "arguments")
		for _, item := range filled(value, config.Value.Items) {
			l.Calls = append(l.Calls, r.call(item.Named("a call").Fields("tool", "unknown_tool", "arguments")))
		}
	default:
		if f.Get("arguments").Given() {
			f.Need("tool", "name the one that these arguments are for")
		}
	}
	return slices.Repeat([]line{l}, max(f.Get("times").Count(maxTimes), 1))
}

func (r reader) call(f config.Fields) fact {
	c := r.named(f, r.tool)
	if arguments := f.Get("arguments"); arguments.IsText() {
		c.Arguments = arguments.JSON() // sent as written, so that it can be malformed
	} else {
		c.Arguments = object(arguments)
	}
	return c
}

// named reads which tool a call is of, which may be one that the model made up.
func (r reader) named(f config.Fields, tool func(config.Value) string) fact {
	key, value := f.OneOf("tool", "unknown_tool")
	if key != "unknown_tool" {
		return fact{Tool: tool(f.Need("tool", "name one"))}
	}
	name := value.Words()
	if r.known.has(name) {
		value.Report("there is a tool %s; write tool in place of unknown_tool", name)
	}
	return fact{UnknownTool: name}
}
