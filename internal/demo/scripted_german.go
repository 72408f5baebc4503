package demo

import (
	"regexp"
	"strings"

	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/gate"
)

var (
	germanWords  = regexp.MustCompile(`(?i)\b(erstatt|bestellung|hallo\b|bitte\b|danke\b|ich\b|hier\b|foto\b)`)
	germanDamage = regexp.MustCompile(`(?i)schädig|schaden|kaputt|brochen|\briss`)
)

const onlyAScript = "Ich bin nur ein Skript, nicht Claude."

// speaksGerman reports whether the customer's last message is in German.
func speaksGerman(req claudetest.Request) (german bool) {
	for _, m := range req.Messages {
		for _, block := range m.Content {
			if m.Role == "user" && isRequest(block) {
				german = germanWords.MatchString(block.Text)
			}
		}
	}
	return german
}

// answerInGerman knows only how to ask for a refund.
func answerInGerman(request string, hasFile bool) claudetest.Reply {
	intro := onlyAScript
	if hasFile {
		intro += " Ihre Datei kann ich nicht sehen, unser Team aber schon."
	}
	in, ok := refundIn(strings.NewReplacer("Bestellung", "order", "bestellung", "order").Replace(request))
	if !ok {
		return claudetest.Say(intro + " Auf Deutsch verstehe ich nur Sätze wie diesen: Erstatte $12 für Bestellung 2001")
	}
	in.Damaged = hasFile && germanDamage.MatchString(request)
	return claudetest.Blocks(claudetest.Text(intro+" Ich beantrage die Erstattung."), use("refund_order", in).Content[0])
}

// describeInGerman is [describe] for the result of a refund.
func describeInGerman(tool string, block claudetest.Block) string {
	switch done, ok := receiptIn(block); {
	case ok:
		return "Das ist erledigt. Ihre Belegnummer ist " + done.ID + "."
	case tool == gate.SignIn:
		return "Dafür brauche ich Ihr Konto."
	case noticeSaysAll(tool, block.Text):
		return ""
	case strings.Contains(block.Text, "pending"), strings.Contains(block.Text, "unknown"):
		return "Die Anfrage ist noch offen. Das Ergebnis erfahren Sie hier."
	}
	return "Das wurde nicht ausgeführt."
}
