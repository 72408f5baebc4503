package eval

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/text/suggest"
)

const maxTimes = 1000

// A reader reads one file. Its results are valid only if it reports no problem.
type reader struct {
	*Runner
	known toolSet
	file  string
}

func (r reader) place(v config.Value) Place { return Place{r.file, v.Line()} }

func (r reader) scenarios(root config.Value) (all []*Scenario) {
	f := root.Fields("customer", "backend", "scenarios")
	customer, shared := r.customer(f.Get("customer")), r.replies(f.Get("backend"))
	list := f.Need("scenarios", "list them under scenarios, each with a name and steps")
	lines := map[string]int{}
	for _, item := range nonEmpty(list, config.Value.Items) {
		s := r.scenario(item.Named("a scenario"), customer)
		if first, repeated := lines[s.Name]; repeated && s.Name != "" {
			item.Report("the scenario on line %d has this name too; rename one", first)
		}
		s.shared, lines[s.Name] = shared, item.Line()
		all = append(all, s)
	}
	return all
}

// nonEmpty reads a list that may be absent, but must not be empty.
func nonEmpty[T any](v config.Value, read func(config.Value) []T) []T {
	items := read(v)
	if v.Empty() {
		v.Report("%s is empty; fill it in, or remove it", v.Name())
	}
	return items
}

func (r reader) scenario(v config.Value, customer *identity.Customer) *Scenario {
	f := v.Fields("name", "only", "customer", "guest", "locale", "brief", "now", "earlier", "backend", "steps", "expect")
	s := &Scenario{
		At:     r.place(v),
		Name:   strings.Join(strings.Fields(f.Need("name", "say what it shows").NonEmptyText()), " "),
		Only:   f.Get("only").Choice("scripted", "live"),
		Guest:  f.Get("guest").Bool(),
		Brief:  f.Get("brief").NonEmptyText(),
		Locale: readLocale(f.Get("locale")),
		Now:    readTime(f.Get("now")),
		setup:  r.setup(f),
		Expect: r.expect(f.Get("expect"), false),
	}
	if customer = cmp.Or(r.customer(f.Get("customer")), customer); customer != nil {
		s.Customer = *customer
	} else if !s.Guest {
		f.Need("customer", "give their ID, here or at the top of the file")
	}
	if f.Get("brief").Given() {
		f.Need("expect", "a scenario that has a brief is checked only by how it ends, so say how it must end")
	} else {
		f.Need("steps", "start with one such as {say: Hello}")
	}

	valid, expects, guest := f.Valid(), s.Expect != nil, s.Guest
	unknown := s.Customer.ClaimsUnknown && s.Customer.Channel != ""
	for _, item := range nonEmpty(f.Get("steps"), config.Value.Items) {
		step, ok := r.step(item.Named("a step"))
		s.Steps, valid, expects = append(s.Steps, step), valid && ok, expects || step.Expect != nil
		if step.verb == signIn {
			if !guest && !unknown || customer == nil || s.Brief != "" {
				item.Report("sign_in can be used once, in a scenario that has guest: true and a customer, and no brief; or once for a customer who has a channel and claims_unknown")
			}
			guest, unknown = false, unknown && guest
		}
	}
	if valid && !expects && len(s.Steps) > 0 && s.Brief == "" {
		v.Report("this scenario expects nothing; add expect to it, or to one of its steps")
	}
	return s
}

func readLocale(v config.Value) string {
	tag := v.NonEmptyText()
	locale, err := messages.ParseLocale(tag)
	if tag != "" && err != nil {
		v.Report("locale %v", err)
	}
	return locale
}

func readTime(v config.Value) time.Time {
	text := v.NonEmptyText()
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
		f := v.Fields("id", "claims", "actor", "channel", "claims_unknown")
		c.ClaimsUnknown, c.Channel = f.Get("claims_unknown").Bool(), f.Get("channel").NonEmptyText()
		c.ID, c.Actor = f.Need("id", "give one").NonEmptyText(), f.Get("actor").NonEmptyText()
		_ = canon.Unmarshal(object(f.Get("claims")), &c.Claims) // there may be no claims
	} else {
		c.ID = v.NonEmptyText()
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
		f := v.Fields("name", "roles", "email")
		who.Name, who.Roles, who.Email = f.Need("name", "give one").NonEmptyText(), f.Get("roles").List(), f.Get("email").NonEmptyText()
	} else {
		who.Name = v.NonEmptyText()
	}
	if err := who.Validate(); err != nil && who.Name != "" {
		v.Report("%v", err)
	}
	return &who
}

// object reads a mapping as JSON. A key with no value gives an empty object.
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
	name := v.NonEmptyText()
	r.checkTool(v, name)
	return name
}

func (r reader) checkTool(v config.Value, name string) {
	if name != "" && !r.known.has(name) {
		v.Report("there is no tool %s; %s", name, suggest.Hint(name, append(slices.Sorted(maps.Keys(r.known)), gate.HandOver, gate.SignIn)))
	}
}

// writeTool reads the name of a tool, which must be a write.
func (r reader) writeTool(v config.Value) string {
	name := r.tool(v)
	if r.known.has(name) && r.known.write(name) == nil {
		v.Report("%s is a read, so it has no actions and writes nothing; name a write", name)
	}
	return name
}
