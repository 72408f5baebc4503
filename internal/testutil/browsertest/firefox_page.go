package browsertest

import (
	"errors"
	"fmt"
	"strings"
)

// A FirefoxPage is a window with its own cookies and storage. Its methods are like those of a
// [Page], but its selectors are plain CSS, in the top frame.
type FirefoxPage struct {
	browser *Firefox
	context string
}

// NewPage opens a window.
func (f *Firefox) NewPage() *FirefoxPage {
	f.t.Helper()
	var made struct{ UserContext, Context string }
	f.must("browser.createUserContext", object{}, &made)
	f.must("browsingContext.create", object{"type": "window", "userContext": made.UserContext}, &made)
	return &FirefoxPage{f, made.Context}
}

// Go opens url, and waits for it to load.
func (p *FirefoxPage) Go(url string) {
	p.browser.t.Helper()
	p.browser.must("browsingContext.navigate", object{"context": p.context, "url": url, "wait": "complete"}, nil)
}

// Click clicks an element with the mouse, once it is shown and enabled.
func (p *FirefoxPage) Click(selector string) {
	p.browser.t.Helper()
	poll(p.browser.t, "click "+selector, func() error {
		if err := p.require(selector, checkClickable); err != nil {
			return err
		}
		e, err := p.invoke(selector, "function() { return this }")
		if err != nil {
			return err
		}
		return p.browser.call("input.performActions", p.input("pointer",
			object{"type": "pointerMove", "x": 0, "y": 0, "origin": object{"type": "element", "element": object{"sharedId": e.SharedID}}},
			object{"type": "pointerDown", "button": 0},
			object{"type": "pointerUp", "button": 0},
		), nil)
	})
}

// Type types text into a field, key by key, replacing the field's value.
func (p *FirefoxPage) Type(selector, text string) {
	p.browser.t.Helper()
	poll(p.browser.t, "type into "+selector, func() error { return p.require(selector, takeFocus) })
	p.Press(text)
}

// Choose picks a file for a file input, as its dialogue would.
func (p *FirefoxPage) Choose(selector, path string) {
	p.browser.t.Helper()
	poll(p.browser.t, "choose a file for "+selector, func() error {
		e, err := p.invoke(selector, "function() { return this }")
		if err != nil {
			return err
		}
		return p.browser.call("input.setFiles", object{"context": p.context, "element": object{"sharedId": e.SharedID}, "files": []string{path}}, nil)
	})
}

// Press sends keys to whatever has the focus. "\r" is Enter.
func (p *FirefoxPage) Press(keys string) {
	p.browser.t.Helper()
	var actions []object
	for _, key := range strings.ReplaceAll(keys, "\r", "\ue006") { // WebDriver's code for it
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	p.browser.must("input.performActions", p.input("key", actions...), nil)
}

// WaitText waits until the first match shows text, or has it in its value.
func (p *FirefoxPage) WaitText(selector, text string) {
	p.browser.t.Helper()
	poll(p.browser.t, fmt.Sprintf("wait for %q in %s", text, selector), func() error {
		got, err := p.invoke(selector, readText)
		if says, _ := got.Value.(string); err == nil && !strings.Contains(says, text) {
			return fmt.Errorf("it says %q", says)
		}
		return err
	})
}

func (p *FirefoxPage) input(device string, actions ...object) object {
	return object{"context": p.context, "actions": []object{{"type": device, "id": device, "actions": actions}}}
}

// A remoteValue is what a script returned. Only an element has a SharedID.
type remoteValue struct {
	Value    any
	SharedID string
}

// invoke calls a JavaScript function with the first match as this.
func (p *FirefoxPage) invoke(selector, function string) (remoteValue, error) {
	script := fmt.Sprintf(`{
		const match = (%s).call(document)
		if (!match) throw Error("nothing matches, or the document is still loading");
		(%s).call(match)
	}`, fmt.Sprintf(query, selector), function)
	var outcome struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	err := p.browser.call("script.evaluate", object{"expression": script, "target": object{"context": p.context}, "awaitPromise": false}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result, err
}

// require calls a JavaScript function that returns an error message, or "" on success.
func (p *FirefoxPage) require(selector, function string) error {
	got, err := p.invoke(selector, function)
	if message, _ := got.Value.(string); message != "" {
		return errors.New(message)
	}
	return err
}
