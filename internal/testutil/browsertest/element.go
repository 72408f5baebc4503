package browsertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// The delay between polls grows, so that a long wait uses little CPU.
const (
	minPollDelay = 20 * time.Millisecond
	maxPollDelay = 100 * time.Millisecond
)

const (
	// query finds nothing until the document has loaded, so that its scripts and styles are in place.
	query = `function() { return (this.ownerDocument ?? this).readyState === "complete" ? this.querySelector(%q) : null }`

	readText = `function() { return this.matches("input, textarea, select") ? this.value : this.innerText ?? this.textContent }`

	// checkClickable scrolls an element into view. It returns the reason why a user could not click it, or "".
	checkClickable = `function() {
		if (this.matches(":disabled")) return "it is disabled"
		this.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"})
		const box = this.getClientRects()[0]
		if (!box || !this.checkVisibility({visibilityProperty: true})) return "it is hidden"
		const top = this.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
		return this.contains(top) || top?.closest("label")?.control === this ? "" : "it is covered"
	}`

	// takeFocus focuses a field and selects its text. It returns the reason why it could not, or "".
	takeFocus = `function() {
		this.focus()
		this.select?.()
		return this.getRootNode().activeElement === this ? "" : "it does not accept the focus"
	}`

	// watchClick records whether the page removes the pressed element before the mouse
	// button is released. The browser sends it no click then, and checkClick reports that.
	watchClick = `function() {
		const once = {capture: true, once: true}
		this.browsertestClickLost = false
		addEventListener("mousedown", (down) => {
			const [pressed] = down.composedPath()
			addEventListener("mouseup", () => (this.browsertestClickLost = !pressed.isConnected), once)
		}, once)
	}`
	checkClick = `function() { return this.browsertestClickLost ? "it was replaced during the click" : "" }`
)

// Click clicks an element with the mouse, once it is shown and enabled.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.await("click", selector, func(ctx context.Context, e element) error {
		if err := e.require(ctx, checkClickable); err != nil {
			return err
		}
		if _, err := e.call(ctx, watchClick); err != nil {
			return err
		}
		boxes, err := chromedp.Call(ctx, dom.GetContentQuads, dom.GetContentQuadsParams{ObjectID: e.id})
		if err != nil || len(boxes.Quads) == 0 {
			return errors.Join(errors.New("it has no position on the page"), err)
		}
		q := boxes.Quads[0]
		if err := chromedp.Do(ctx, chromedp.MouseClickXY((q[0]+q[4])/2, (q[1]+q[5])/2)); err != nil {
			return err
		}
		// The call fails if the click has loaded another page, which means that it worked.
		if message, _ := e.call(ctx, checkClick); message != "" {
			return errors.New(message)
		}
		return nil
	})
}

// Type types text into a field, key by key, replacing the field's value.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.focusAndSelect(selector)
	if text == "" {
		text = "\b"
	}
	p.Press(text)
}

// Fill is like [Page.Type], but enters the text all at once, as [Page.Insert] does.
func (p *Page) Fill(selector, text string) {
	p.t.Helper()
	p.focusAndSelect(selector)
	p.Insert(text)
}

// Choose picks a file for a file input, as its dialogue would.
func (p *Page) Choose(selector, path string) {
	p.t.Helper()
	p.await("choose a file for", selector, func(ctx context.Context, e element) error {
		_, err := chromedp.Call(ctx, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: []string{path}, ObjectID: e.id})
		return err
	})
}

func (p *Page) focusAndSelect(selector string) {
	p.t.Helper()
	p.await("type into", selector, func(ctx context.Context, e element) error {
		return e.require(ctx, takeFocus)
	})
}

// Text returns the text that the first match shows, or a field's value.
func (p *Page) Text(selector string) (text string) {
	p.t.Helper()
	p.await("read", selector, func(ctx context.Context, e element) (err error) {
		text, err = e.call(ctx, readText)
		return err
	})
	return text
}

// WaitText waits until the [Page.Text] of the first match contains text.
func (p *Page) WaitText(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("wait for %q in", text), selector, func(ctx context.Context, e element) error {
		got, err := e.call(ctx, readText)
		if err == nil && !strings.Contains(got, text) {
			return fmt.Errorf("it says %q", got)
		}
		return err
	})
}

// EvalOn is like [Page.Eval], but evaluates an expression in an element's own frame,
// with the element as this.
func (p *Page) EvalOn(selector, js string) (result string) {
	p.t.Helper()
	var failure error
	p.await("evaluate on", selector, func(ctx context.Context, e element) error {
		result, failure = e.call(ctx, "function() { return ("+js+") }")
		return nil // js may have effects, so it runs once
	})
	if failure != nil {
		p.t.Fatalf("evaluate %s on %s: %v", js, selector, failure)
	}
	return result
}

// await tries f until it succeeds. It finds the element again each time, since
// a live page replaces its elements.
func (p *Page) await(verb, selector string, f func(context.Context, element) error) {
	p.t.Helper()
	run(p, verb+" "+selector, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		var last error
		for delay := minPollDelay; ; delay = min(2*delay, maxPollDelay) {
			e, err := find(ctx, selector)
			if err == nil {
				err = f(ctx, e)
			}
			if err == nil {
				return nil
			}
			if ctx.Err() != nil {
				return errors.Join(last, fmt.Errorf("stopped waiting: %w", ctx.Err()))
			}
			last = err
			if p.skipTimers && delay == maxPollDelay {
				fireTimers(ctx)
			}
			time.Sleep(delay)
		}
	}))
}

// An element is a node in one of the page's frames.
type element struct{ id runtime.RemoteObjectID }

func find(ctx context.Context, selector string) (element, error) {
	document, err := chromedp.Run(ctx, chromedp.Evaluate[*runtime.RemoteObject]("document"))
	if err != nil {
		return element{}, err
	}
	e := element{document.ObjectID}
	for i, step := range strings.Split(selector, " >>> ") {
		if i > 0 {
			if e, err = e.innerRoot(ctx); err != nil {
				return e, err
			}
		}
		match, err := e.invoke(ctx, fmt.Sprintf(query, step), false)
		if err != nil {
			return e, err
		}
		if e.id = match.ObjectID; e.id == "" {
			return e, fmt.Errorf("nothing matches %s, or its document is still loading", step)
		}
	}
	return e, nil
}

// innerRoot returns a frame's document, or an element's shadow root.
func (e element) innerRoot(ctx context.Context) (element, error) {
	described, err := chromedp.Call(ctx, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: e.id})
	if err != nil {
		return e, err
	}
	root := described.Node.ContentDocument
	if root == nil && len(described.Node.ShadowRoots) > 0 {
		root = described.Node.ShadowRoots[0]
	}
	if root == nil {
		return e, fmt.Errorf("the %s has no document or shadow root", described.Node.LocalName)
	}
	resolved, err := chromedp.Call(ctx, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: root.BackendNodeID})
	if err != nil {
		return e, err
	}
	return element{resolved.Object.ObjectID}, nil
}

func (e element) invoke(ctx context.Context, function string, byValue bool) (*runtime.RemoteObject, error) {
	r, err := chromedp.Call(ctx, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: function, ObjectID: e.id, ReturnByValue: &byValue, AwaitPromise: new(true),
	})
	if err != nil {
		return nil, err
	}
	if r.ExceptionDetails != nil {
		return nil, &chromedp.ExceptionError{ExceptionDetails: r.ExceptionDetails}
	}
	return r.Result, nil
}

func (e element) call(ctx context.Context, function string) (string, error) {
	result, err := e.invoke(ctx, function, true)
	if err != nil {
		return "", err
	}
	return textOf(result.Value), nil
}

// require calls a JavaScript function that returns an error message, or "" on success.
func (e element) require(ctx context.Context, function string) error {
	message, err := e.call(ctx, function)
	if message != "" {
		return errors.New(message)
	}
	return err
}

func textOf(value []byte) string {
	var text *string
	if json.Unmarshal(value, &text) == nil && text != nil {
		return *text
	}
	return string(value)
}
