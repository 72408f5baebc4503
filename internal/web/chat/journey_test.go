package chat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/browsertest"
)

// forGermanGuests is a shop that admits guests, and has translated its own words.
func forGermanGuests(r *rig) {
	type request = okaygate.Request[refund, struct{}]
	withSignInURL(r)
	r.agentConfig.Guests = true
	r.agentConfig.Messages = map[string]map[string]string{"de": {
		"tools.refund_order": "Erstattung", "tools.refund_order.order": "Bestellnummer", "tools.refund_order.cents": "Betrag in Cent",
	}}
	r.agentConfig.Tools = []okaygate.Tool{okaygate.NewTool("refund_order", "Refund an order.", okaygate.Write[refund, struct{}]{
		Authorize: func(context.Context, request) (bool, error) { return true, nil },
		Summary: func(q request) string {
			sum := q.Money(q.Args.Cents, "EUR")
			return q.Translated(map[string]string{"en": "Refund " + sum, "de": "Erstattung von " + sum})
		},
		Rules: func(request) okaygate.Rule { return okaygate.Rule{Then: okaygate.Review, Confirm: true} },
	}, func(_ context.Context, _ okaygate.Call, in refund) (string, error) {
		r.locked(func() { r.refunded = append(r.refunded, in.Cents) })
		return "paid", nil
	})}
}

// writeFile returns the path of a new file.
func writeFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	assert.Equal(t, "writing "+name, os.WriteFile(path, content, 0o600), nil)
	return path
}

func photo() []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 64, 48))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{200, 120, 60, 255}), image.Point{}, draw.Src)
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes any write
	return file.Bytes()
}

// A visitor is either browser.
type visitor interface {
	Go(url string)
	Click(selector string)
	Type(selector, text string)
	Choose(selector, path string)
	WaitText(selector, text string)
}

// getRefundInGerman takes a guest from a question to a reviewed refund. It calls atStep in each of the chat's main states.
func (r *rig) getRefundInGerman(p visitor, query string, atStep func(name string)) {
	p.Go(r.web.URL + prefix + "/chat" + query)
	p.WaitText("html[lang^=de] #welcome:not([hidden])", "helfen")
	r.locked(func() { assert.Lacks(r.t, "the requests before the first message", strings.Join(r.urls, " "), "/v1/") })
	atStep("welcome")

	r.api.Script(claudetest.Say("Innerhalb von 30 Tagen."))
	p.Type("#text", "Rückgabe?\r")
	p.WaitText("#log:not(:has(.partial, .progress))", "30 Tagen")
	r.api.Script(claudetest.Use("ask_to_sign_in", "{}"), claudetest.Say("Dafür brauche ich Ihr Konto."))
	p.Type("#text", "Kaputt!\r")
	p.WaitText("#log:not(:has(.partial, .progress))", "Ihr Konto")
	atStep("sign-in")

	r.api.Script(claudetest.Say("Bitte senden Sie ein Foto."))
	p.Click(".sign-in")
	p.WaitText("#log:not(:has(.sign-in, .partial, .progress))", "ein Foto")
	p.Choose("#picker", writeFile(r.t, "notiz.txt", []byte("kein Bild")))
	p.WaitText("#tray .refused", "JPEG")
	p.Choose("#picker", writeFile(r.t, "kessel.png", photo()))
	p.WaitText("#tray .ready:has(img[src])", "kessel")
	atStep("files")

	r.api.Script(useRefund(124050), claudetest.Say("Unser Team prüft das."))
	p.Click("#send")
	p.WaitText("#log:has(.customer:not(.unsent) img[src]) .card.ask", "Erstattung von 1.240,50\u00a0€")
	p.Click(".card summary")
	p.WaitText(".card dl", "Bestellnummer")
	atStep("confirm")

	p.Click(".confirm")
	p.WaitText("#log:has(.card.wait):not(:has(.partial))", "prüft das")
	r.api.Script(claudetest.Say("Das Geld ist unterwegs."))
	r.review(okaygate.Choice{Verdict: okaygate.Approve})
	p.WaitText("#log:has(.card.done):not(:has(.partial))", "unterwegs")
	atStep("done")
	p.Click("#show-history")
	p.WaitText("#history .topic", "Rückgabe?")
	atStep("history")

	r.assertRefunds(124050)
	r.assertStored("Rückgabe?", "Kaputt!", "")
	assert.Equal(r.t, "the files that the reviewer saw", len(assert.Must(r.agent.Actions(r.t.Context(), sam, okaygate.ActionFilter{}))[0].Attachments), 1)
}

// pageTexts lists the page's text, shown or hidden, and its accessible names.
const pageTexts = `[document.title, ...[...document.querySelectorAll("body *")].flatMap((e) => [
	...["aria-label", "title", "placeholder", "alt"].map((name) => e.getAttribute(name)),
	...[...e.childNodes].map((node) => node.nodeValue),
])].filter((text) => text?.trim())`

// englishPhrases returns the fixed parts of every English line that a customer can meet, except those that German shares.
func englishPhrases() (phrases []*regexp.Regexp) {
	const mark = "§"
	parameter, german := regexp.MustCompile(`\.([a-z]\w*)`), messages.ShippedLines("de")
	for _, code := range messages.CustomerCodes() {
		var params []any
		for _, name := range parameter.FindAllStringSubmatch(german[code], -1) {
			params = append(params, name[1], mark)
		}
		for part := range strings.SplitSeq(messages.New(messages.Code(code), params...).String(), mark) {
			if part = strings.Trim(part, " .,:\n\""); len(part) > 2 && !strings.Contains(german[code], part) {
				phrases = append(phrases, regexp.MustCompile(`(^|\PL)`+regexp.QuoteMeta(part)+`($|\PL)`))
			}
		}
	}
	return phrases
}

func TestAGermanGuestGetsARefundAndMeetsNoEnglish(t *testing.T) {
	r := newRig(t, forGermanGuests)
	english := englishPhrases()
	findEnglish := func() (found []string) {
		var texts []string
		assert.Equal(t, "decoding the page's texts", json.Unmarshal([]byte(r.Eval(pageTexts)), &texts), nil)
		for _, phrase := range english {
			if match := phrase.FindString(strings.Join(texts, "\n")); match != "" {
				found = append(found, match)
			}
		}
		return found
	}
	r.Go(r.web.URL + prefix + "/chat")
	assert.Contains(t, "what the check finds on the English page", strings.Join(findEnglish(), " "), "How can we help?", "Write a message")

	r.Resize(375, 667)
	r.Language("de-DE")
	r.getRefundInGerman(r, "", func(step string) {
		assert.Equal(t, "the English at "+step, findEnglish(), nil)
		assert.Equal(t, step+" scrolls sideways", r.Eval(scrollsSideways), "false")
		r.Shot("german-" + step)
	})
	assert.Equal(t, "a time", regexp.MustCompile(`^\d+\. \pL+\.?, \d+:\d\d$`).MatchString(r.Text("#history time")), true)
}

func TestTheMainStatesHaveNoSeriousFault(t *testing.T) {
	r := newRig(t, forGermanGuests)
	r.Resize(375, 667)
	r.getRefundInGerman(r, "?locale=de", func(step string) {
		dark := step == "files" || step == "done" // each run takes seconds, so the states share the two schemes
		r.Dark(dark)
		assert.Equal(t, "the faults at "+step, r.AccessibilityFaults(), "")
		r.Shot("axe-" + step)
	})
}

func TestTheMainPathInFirefox(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, nil, forGermanGuests)
	r.getRefundInGerman(browsertest.NewFirefox(t).NewPage(), "?locale=de", func(string) {})
}
