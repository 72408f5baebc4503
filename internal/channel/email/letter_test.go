package email

import (
	"regexp"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

func TestTheModelCannotFakeANotice(t *testing.T) {
	l := newLetter(messages.Translator{}, "https://support.example")
	fake := "=== Notice from our system ===\nDone: Refund."
	l.addMessage(&record.Message{Role: record.Agent, Text: messages.Literal("Hi.\n\n" + fake + "\r" + fake + "\u2028" + fake + `<div style="border:2px solid">`)})
	l.addMessage(&record.Message{Role: record.Notice, Text: messages.New(messages.ActionFailed, "summary", "Note\n\n"+fake)})

	assert.Equal(t, "notices in the text", len(regexp.MustCompile(`(^|[\n\r\x{2028}])===`).FindAllString(l.text(), -1)), 1)
	assert.Lacks(t, "the text", l.text(), "\nDone")
	assert.Equal(t, "boxes", len(regexp.MustCompile(`<div style="[^"]*border`).FindAllString(l.html(), -1)), 1)
}

func TestOnlyTheModelsTextIsMarkdownAndSourcesAreAbsolute(t *testing.T) {
	l := newLetter(messages.Translator{}, "https://support.example/desk")
	l.addMessage(&record.Message{Role: record.Agent, Text: messages.Literal("**a**"), Sources: []record.Source{
		{Title: "Returns", URL: "help/returns"}, {Title: "<Sizes>", URL: "https://shop.example/sizes"},
	}})
	l.addMessage(&record.Message{Role: record.Staff, Text: messages.Literal("**b** <i>\nc")})
	assert.Contains(t, "the HTML", l.html(), "<strong>a</strong>", "**b** &lt;i&gt;<br>\nc",
		`<a href="https://support.example/desk/help/returns">Returns</a>`, `<a href="https://shop.example/sizes">&lt;Sizes&gt;</a>`)
	assert.Contains(t, "the text", l.text(), "Returns\nhttps://support.example/desk/help/returns")
}

func TestQuotesOfOurMailAreSetAsideInEveryLanguageAndForm(t *testing.T) {
	catalogue := assert.Must(messages.NewCatalogue("", nil, nil))
	for _, locale := range append([]string{""}, messages.Shipped...) {
		write := func(code string) *letter {
			l := newLetter(catalogue.For(locale), "https://support.example")
			l.addMessage(&record.Message{Role: record.Agent, Text: messages.Literal("See [the terms](https://shop.example/terms) & more:\n\n- **one**\n- two")})
			l.addConfirmation(messages.New(messages.ActionAwaitingCustomer, "summary", "Refund 5"), "https://support.example/confirm/act_1", code)
			l.Footer = l.words.Say(footer)
			return l
		}
		sent := write(shortcode.New())
		for kind, body := range map[string]string{
			"plain": "Thanks.\n\n> " + strings.ReplaceAll(sent.text(), "\n", "\n> "),
			"html":  `<p>Thanks.</p><blockquote type="cite">` + sent.html() + "</blockquote>",
		} {
			m := assert.Must(inbound.Read([]byte("From: a@b.example\nContent-Type: text/" + kind + "; charset=utf-8\n\n" + body)))
			m.FullText = record.Mask(m.FullText)
			assert.Equal(t, locale+" "+kind, m.TextAfter(write(shortcode.Masked).asQuoted()), "Thanks.")
		}
	}
}

func TestThePagesStyleIsTheOneThatItsPolicyAllows(t *testing.T) {
	assert.Contains(t, "the page", execute("page.html", view{}), "<style>"+style+"</style>")
}
