package quote_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/channel/email/quote"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/corpus"
)

const (
	gmail   = "On Sun, May 3, 2026 at 10:15 AM Shop <help@shop.example> wrote:"
	outlook = "From: Shop <help@shop.example>\nSent: Sunday, May 3, 2026 10:15 AM\nTo: Ada\nSubject: Your order"
)

var headings = []string{
	gmail, outlook,
	"On Sun, May 3, 2026 at 10:15 AM Shop <\nhelp@shop.example> wrote:",
	"Am 03.05.26 um 10:15 schrieb Shop <help@shop.example>:",
	"Shop <help@shop.example> schrieb am So., 3. Mai 2026, 10:15:",
	"Le dim. 3 mai 2026 à 10:15, Shop <help@shop.example> a écrit :",
	"El dom, 3 may 2026 a las 10:15, Shop (<help@shop.example>) escribió:",
	"Em dom., 3 de mai. de 2026 às 10:15, Shop <help@shop.example>\nescreveu:",
	"Il giorno dom 3 mag 2026 alle ore 10:15 Shop <help@shop.example> ha scritto:",
	"Op zo 3 mei 2026 om 10:15 schreef Shop <help@shop.example>:",
	"2026年5月3日(日) 10:15 Shop <help@shop.example>:",
	"2026/05/03 10:15、Shop <help@shop.example>のメール:",
	"________________________________\nVon: Shop\nGesendet: Sonntag, 3. Mai 2026 10:15\nAn: Ada\nBetreff: Bestellung",
	"De: Shop\nEnviado: domingo, 3 de mayo de 2026 10:15\nPara: Ada\nAsunto: Pedido",
	"Da: Shop\nInviato: domenica 3 maggio 2026 10:15\nA: Ada\nOggetto: Ordine",
	"差出人: Shop\n送信日時: 2026年5月3日 10:15\n宛先: Ada\n件名: 注文",
	"-----Ursprüngliche Nachricht-----",
}

func TestHistoryIsSetAside(t *testing.T) {
	for _, heading := range headings {
		assert.Equal(t, "above "+heading, quote.Strip("Yes.\n\n"+heading+"\n\n> Old.\n>> Older."), "Yes.")
		assert.Equal(t, "unmarked "+heading, quote.Strip("Yes.\n"+heading+"\n\nOld."), "Yes.")
		assert.Equal(t, "below "+heading, quote.Strip(heading+"\n> Old.\n\nYes."), "Yes.")
	}
	assert.Equal(t, "several answers", quote.Strip(gmail+"\n> Hello.\n>\n> Refund the mug?\nno\n> Refund the pot?\nyes\n> Bye."),
		"> Refund the mug?\nno\n> Refund the pot?\nyes")
	for _, own := range []string{"On 3 May 2026 I returned it and you wrote:", "On 3 May 2026 at 10:15 I returned it and you wrote:"} {
		assert.Equal(t, "the sender's own introduction", quote.Strip(own+"\n> Old.\nWhere is it?"), own+"\n\nWhere is it?")
	}
	assert.Equal(t, "a quoted forward", quote.Strip("Yes.\n"+gmail+"\n> ---- Forwarded message ----\n> Old."), "Yes.")
}

func TestWhatMayBeTheSendersOwnStays(t *testing.T) {
	for _, text := range []string{
		"I paid\n> 100 euros",
		"Change my ticket.\nFrom: Berlin\nTo: Paris\nDate: 3 May 2026 10:15\nThanks",
		"Hello.\nOn 3 May 2026 at 10:15 your colleague wrote:\n\nWe will refund you.\n\nNothing came.",
		"See my answers below.\n\n" + outlook + "\n\nWhich one? The mug.",
		"Hi Sam,\n\nSent from my iPhone\n\n" + outlook + "\n\nWhich one?\n\nThe mug.",
		"Look.\n\n---------- Forwarded message ---------\n" + outlook + "\n\nOrder 7\n" + gmail + "\n> Old.",
		"Look.\n\n> Begin forwarded message:\n>\n> Order 7",
		gmail + "\n> Which one? The mug.",
	} {
		assert.Equal(t, "the text", quote.Strip(text), text)
	}
}

func TestEarlierMessagesRevealWordsInsideAQuote(t *testing.T) {
	earlier := "Hello Ada,\n\nWhich item would you like to return to us? Please say yes or no.\n\nThanks"
	for text, want := range map[string]string{
		"Hm.\n\n" + outlook + "\n\nHello Ada,\n\nWhich item would you like to return to us? Please say\nyes or no.\n\nyes\n\nThanks": "Hm.\n\nyes",
		gmail + "\n> Hello Ada,\n> The mug.\n> Thanks": "> The mug.",
		gmail + "\n> Hello Ada,":                       "",
		"Ok.\nOn Nov 26, 2025 you wrote:\nHello Ada,":  "Ok.\nOn Nov 26, 2025 you wrote:",
		"Ok.\n> Hello Ada,\n> 100 euros":               "Ok.\n\n> 100 euros",
	} {
		assert.Equal(t, text, quote.Strip(text, earlier), want)
	}
}

func TestNoOwnLineIsLostAroundMarkedQuotes(t *testing.T) {
	own := []string{"Refund order %d", "On 3 May 2026 at 10:15 I ordered %d", "%d items broke:", "-- %d", "De %d", "I wrote %d times:"}
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want []string
		for i := range rapid.IntRange(1, 8).Draw(t, "blocks") {
			if rapid.Bool().Draw(t, "quoted") {
				text += rapid.SampledFrom(headings).Draw(t, "heading") + "\n> Old.\n"
				continue
			}
			want = append(want, fmt.Sprintf(rapid.SampledFrom(own).Draw(t, "own"), i))
			text += want[len(want)-1] + rapid.SampledFrom([]string{"\n", "\n\n"}).Draw(t, "end")
		}
		assert.Contains(t, "the new text", quote.Strip(text), want...)
	})
}

func TestCorpus(t *testing.T) {
	// For each file, the sender's words end where this text begins. Others have no quotes.
	quoteStart := map[string]string{
		"10": "De :", "12": "Van:", "14": "W dniu", "16": "Dnia", "18": "From:", "23": "2017-", "25": "11:00", "2_1": " -----", "4": "On Aug",
		"6": "On Dec", "customer_quote_header_3": "De :", "finnish": "pe 20", "french_2": "> Le", "german": "Am 13", "gmail_split_line_from": "On Mon",
		"ios_outlook_fr": "_____", "italian": "In data", "one_is_not_on": "On Oct", "original_message_2": "-----", "portuguese": "Em 10",
		"russian": "ср,", "zoho": "---- On",
	}
	// These have words below a quote too. In "8", a quoted line has lost its mark, and stays.
	// In "german_3" and "unquoted_reply", nothing sure marks the quote, so all of it stays.
	between := map[string][2]string{"2": {"On Tue", "You can list"}, "custom_quote_header": {"2013.", "-- "}, "8": {"Op 12", "eget accumsan"}}
	files := assert.Must(filepath.Glob(corpus.Dir(t, "mail", "quotes", "*.txt")))
	assert.Equal(t, "files", len(files), 35)
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file), "email_"), ".txt")
		text := strings.ReplaceAll(string(assert.Must(os.ReadFile(file))), "\r\n", "\n")
		want := text
		if start, ok := quoteStart[name]; ok {
			want, _, _ = strings.Cut(text, start)
		}
		if marks, ok := between[name]; ok {
			want, _, _ = strings.Cut(text, marks[0])
			_, rest, _ := strings.Cut(text, marks[1])
			for line := range strings.Lines(marks[1] + rest) {
				if !strings.HasPrefix(line, ">") {
					want += line
				}
			}
		}
		assert.Equal(t, name, strings.Fields(quote.Strip(text)), strings.Fields(want))
	}
}
