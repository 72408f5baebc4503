package okaygate

import (
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/messages"
)

// A Field is one of an action's arguments, ready to show to the customer.
type Field struct {
	Name  string `json:"name"`
	Label string `json:"label"` // its title in [Config.Messages] or in the schema, or else a readable form of Name
	Value string `json:"value"`
}

// A viewer is whoever a record is shown to. The zero viewer is an agent, which sees a customer's fields in English.
type viewer struct {
	staff bool
	words messages.Translator // English, until [viewer.in] sets a customer's locale

	// These are set only for a customer.
	engine         *engine.Engine
	claims         map[string]any
	acceptLanguage string
	inConversation bool
}

var staffViewer = viewer{staff: true}

func (a *Agent) viewer(who Person) viewer {
	customer, ok := identify(who).(identity.Customer)
	if !ok {
		return viewer{staff: isStaff(who)}
	}
	v := viewer{engine: a.engine, claims: customer.Claims}
	if c, ok := who.(interface{ acceptLanguage() string }); ok {
		v.acceptLanguage = c.acceptLanguage()
	}
	return v
}

func (c Customer) acceptLanguage() string { return c.AcceptLanguage }

// in returns the viewer for the records of a conversation. One that only holds a caller's
// calls has no locale, because the customer was not there, so it follows whoever reads it.
func (v viewer) in(locale string, ofCaller bool) viewer {
	if v.engine == nil {
		return v
	}
	if locale == "" && ofCaller {
		locale = v.engine.Messages.Choose(v.claims, v.acceptLanguage)
	}
	v.words, v.inConversation = v.engine.Messages.For(locale), true
	return v
}

// addWords puts an action into a customer's language.
func (v viewer) addWords(view *Action, a *action.Action) {
	if v.engine == nil {
		return
	}
	if !v.inConversation {
		v = v.in(a.Locale, a.Caller != nil)
	}
	var titles map[string]string
	if tool := v.engine.Tools[a.Tool]; tool != nil {
		titles = tool.Input.Titles()
	}
	view.Summary, view.Title = v.words.Text(a.Describe()), v.words.Title(a.Tool)
	for _, f := range v.words.Fields(a.Tool, a.Arguments, titles) {
		view.Fields = append(view.Fields, Field(f))
	}
}
