// Package browsertest drives headless Chromium, for the tests of pages. [Firefox] offers the
// basic steps in a second browser.
//
// A selector is CSS. The separator " >>> " enters the frame or the shadow root of
// the element before it, whatever its origin: "#chat iframe >>> button".
// Methods wait for their element, and fail the test if it does not appear.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// stepTimeout limits each step. Only a failing test waits that long, even on a busy machine.
const stepTimeout = time.Minute

// A Page is a tab with its own window, cookies and storage, in a browser that
// the tests share. It starts at 1280 by 800, in light mode.
type Page struct {
	t   testing.TB
	ctx context.Context

	skipTimers bool

	mu        sync.Mutex
	problems  []string
	tolerated []string
}

// New opens a page that can reach only loopback, and lasts as long as the
// test. An uncaught exception or a violation of a Content-Security-Policy
// fails the test. Without Chromium the test is skipped, or fails if CI is set.
func New(t testing.TB) *Page {
	t.Helper()
	path := findProgram(t, "chromium")
	shared.retain()
	t.Cleanup(func() {
		if err := shared.release(); err != nil {
			t.Errorf("stop Chromium: %v", err)
		}
	})
	b, err := shared.get(path)
	if err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	ctx, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext())
	p := &Page{t: t, ctx: ctx}

	var watcher sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		watcher.Wait()
		p.report()
	})
	// A context with a timeout would also limit the life of the tab.
	timer := time.AfterFunc(stepTimeout, closeTab)
	err = chromedp.Do(ctx)
	if !timer.Stop() {
		t.Fatalf("Chromium did not open a tab within %v", stepTimeout)
	} else if err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	messages := chromedp.Console(ctx)
	watcher.Go(func() {
		for m, err := range messages {
			if err == nil && (m.IsException() || isViolation(m)) {
				p.mu.Lock()
				p.problems = append(p.problems, m.Text+" ("+m.URL+")")
				p.mu.Unlock()
			}
		}
	})
	// chromedp turns these domains on. No method needs their events, which cost CPU.
	run(p, "turn off unused events", chromedp.Steps(
		command(network.Disable, cdp.Empty{}), command(css.Disable, cdp.Empty{}), command(dom.Disable, cdp.Empty{})))
	p.Resize(1280, 800)
	p.Dark(false)
	return p
}

// findProgram returns the first of some names that is on the path.
func findProgram(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("install %s", names[0])
	}
	t.Skipf("this test needs %s on the path", names[0])
	return ""
}

func isViolation(m chromedp.ConsoleMessage) bool {
	return m.Type == chromedp.ConsoleError && m.Source != "" &&
		(strings.Contains(m.Text, "Content Security Policy") || strings.Contains(m.Text, "This document requires 'Trusted"))
}

// Tolerate ignores the exceptions and policy violations whose message contains text.
func (p *Page) Tolerate(text string) { p.tolerated = append(p.tolerated, text) }

func (p *Page) report() {
	for _, problem := range p.problems {
		if !slices.ContainsFunc(p.tolerated, func(text string) bool { return strings.Contains(problem, text) }) {
			p.t.Errorf("in the browser: %s", problem)
		}
	}
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
	return result
}

func command[P, R any](c cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, c, params)
		return err
	})
}

// Go opens url, and waits for it to load.
func (p *Page) Go(url string) {
	p.t.Helper()
	run(p, "go to "+url, chromedp.Navigate(url))
}

// Reload loads the page again.
func (p *Page) Reload() {
	p.t.Helper()
	run(p, "reload", chromedp.Reload())
}

// Press sends keys to whatever has the focus. "\r" is Enter, "\t" is Tab and
// "\x1b" is Escape; package chromedp/kb names the rest.
func (p *Page) Press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		// A key's text is sent with its keydown event, so that preventDefault stops it, as on a keyboard.
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		run(p, "press "+keys, chromedp.Steps(command(input.DispatchKeyEvent, *down), command(input.DispatchKeyEvent, *up)))
	}
}

// Insert enters text in the focused field all at once, with no key events.
// It is much cheaper than [Page.Press], so use it for a test's set-up.
func (p *Page) Insert(text string) {
	p.t.Helper()
	run(p, "insert "+text, command(input.InsertText, input.InsertTextParams{Text: text}))
}

// Eval runs js in the top frame, and awaits it if it is a promise. It returns
// a string as it is, undefined as "", and any other value as JSON.
func (p *Page) Eval(js string) string {
	p.t.Helper()
	return textOf(run(p, "evaluate "+js, chromedp.Evaluate[[]byte](js, chromedp.EvalAwaitPromise)))
}

// Resize sets the size of the viewport, in CSS pixels, and waits until the page has been laid out again.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	run(p, "resize", chromedp.EmulateViewport(int64(width), int64(height)))
	p.Eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
}

// Dark sets the colour scheme that the user prefers. The user always prefers
// reduced motion, so that a click or a screenshot never meets an animation.
func (p *Page) Dark(dark bool) {
	p.t.Helper()
	scheme := "light"
	if dark {
		scheme = "dark"
	}
	run(p, "set the colour scheme", command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme},
		{Name: "prefers-reduced-motion", Value: "reduce"},
	}}))
}

// Language sets the language that the user prefers, as a tag such as de-DE.
func (p *Page) Language(tag string) {
	p.t.Helper()
	run(p, "set the language", command(emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: p.Eval("navigator.userAgent"), AcceptLanguage: tag}))
}

// Shot saves a screenshot of the whole page as name.png, if OKAYGATE_SHOTS names a folder.
func (p *Page) Shot(name string) {
	p.t.Helper()
	folder := os.Getenv("OKAYGATE_SHOTS")
	if folder == "" {
		return
	}
	png := run(p, "take a screenshot", chromedp.FullScreenshot(100))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, name+".png"), png, 0o644); err != nil {
		p.t.Fatal(err)
	}
}
