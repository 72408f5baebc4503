package quote

import (
	"regexp"
	"strings"
)

const (
	maxHeadingBytes     = 400 // of an attribution
	maxAttributionLines = 3
	maxNameWords        = 5 // with "PM" and "wrote"
	maxBlockLines       = 12

	wrote = `wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|napisał|skrev|kirjoitti|írta|` +
		`написал|пишет|写道|寫道|작성|のメール|書きました`
	mailbox = `[^\s<>@]+@[^\s<>@]+`
)

var (
	wroteWord = regexp.MustCompile(`(?i)` + wrote)
	date      = regexp.MustCompile(`\b(19|20)\d\d\b|\b\d\d?[./-]\d\d?[./-]\d\d\b`)
	clock     = regexp.MustCompile(`\d[:h]\d\d|(klo|kl\.) \d\d?\.\d\d`)
	anAddress = regexp.MustCompile(mailbox)
	// An attribution begins with a word such as "On", with a date, or with a name and an address.
	attributionStart = regexp.MustCompile(`^((On|Am|Le|El|Em|No dia|Il|In data|Op|W dniu|Dnia|Den|På) |在|\d|\pL{2,4}[.,]* \d|` +
		`[^<>.!?]{0,60}<` + mailbox + `> (于|於|` + wrote + `))`)
	endsWithAddress = regexp.MustCompile(mailbox + `>+ ?[:：]$`)

	ruleLine     = regexp.MustCompile(`^[-_=—]{5,}$`)
	originalLine = regexp.MustCompile(`(?i)^[-_]{2,} ?(original message|ursprüngliche nachricht|original-?nachricht|message d['’]origine|` +
		`message original|mensaje original|mensagem original|messaggio originale|oorspronkelijk bericht|origineel bericht|` +
		`wiadomość oryginalna|исходное сообщение|元のメッセージ|原始邮件) ?[-_]{2,}$`)
	forwardLine = regexp.MustCompile(`(?i)^[-_ ]*(forwarded message|begin forwarded message|weitergeleitete nachricht|` +
		`anfang der weitergeleiteten nachricht|message transféré|début du message (transféré|réexpédié)|mensaje reenviado|` +
		`inicio del mensaje reenviado|mensagem (encaminhada|reencaminhada)|início da mensagem (encaminhada|reencaminhada)|` +
		`messaggio inoltrato|inizio messaggio inoltrato|doorgestuurd bericht|begin doorgestuurd bericht|` +
		`пересылаемое сообщение|転送メッセージ|転送されたメッセージ|转发的邮件)[-_ :：]*$`)

	// fillerLine is a greeting or a mail program's own signature, which is no message by itself.
	fillerLine = regexp.MustCompile(`(?i)^((hi|hello|dear|hallo|guten tag|bonjour|hola|olá|ciao|buongiorno|beste)( \pL+){0,3},|` +
		`(sent from|get outlook|gesendet (von|mit)|von meinem|envoyé (de|depuis|à partir)|enviado d|inviato da|verzonden (vanaf|met)).*|.*から送信)$`)
	pointsBelow = regexp.MustCompile(`(?i)\b(below|inline|in-line|in (red|blue|green|bold|caps)|unten|untenstehend\w*|in (rot|blau)|ci-dessous|` +
		`plus bas|en (rouge|bleu|rojo|azul)|abajo|a continuación|abaixo|em (vermelho|azul)|sotto|di seguito|in (rosso|blu)|` +
		`hieronder|onderstaand\w*|in het (rood|blauw))\b|poniżej|ниже|下記|以下|インライン`)
)

// headingAt returns how many of the first lines introduce a quote, or 0. It is certain if a person
// is unlikely to have typed them.
func headingAt(lines []string) (n int, certain bool) {
	if lines[0] == "" {
		return 0, false
	}
	if originalLine.MatchString(lines[0]) {
		return 1, true
	}
	if n := headerBlockAt(lines); n > 0 {
		return n, true
	}
	return attributionAt(lines)
}

// attributionAt matches "On 3 May 2026 at 10:15, Ada <ada@example.com> wrote:", which may be wrapped.
func attributionAt(lines []string) (n int, certain bool) {
	text := lines[0]
	if inner, ok := strings.CutSuffix(text, " ----"); ok && strings.HasPrefix(text, "---- ") { // Zoho
		text = strings.TrimPrefix(inner, "---- ") + ":"
	}
	if len(text) > maxHeadingBytes || !attributionStart.MatchString(text) || !date.MatchString(text) {
		return 0, false
	}
	at := clock.FindStringIndex(text)
	for n = 1; at != nil && len(text) <= maxHeadingBytes; n++ {
		if endsWithWrote(text) || endsWithAddress.MatchString(text) {
			// With no address and more words than a name has, it may be the sender's own sentence.
			if certain = anAddress.MatchString(text); !certain && len(strings.Fields(text[at[1]:])) > maxNameWords {
				break
			}
			return n, certain
		}
		// A line with a date of its own is no continuation, so the line above it is the sender's.
		if n == min(maxAttributionLines, len(lines)) || lines[n] == "" || date.MatchString(lines[n]) {
			break
		}
		text += " " + lines[n]
	}
	return 0, false
}

func endsWithWrote(line string) bool {
	return (strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")) && len(line) <= maxHeadingBytes && wroteWord.MatchString(line)
}

// labels maps the labels in Outlook's block of headers to their English names.
var labels = func() map[string]string {
	all := map[string]string{}
	for name, words := range map[string]string{
		"from":    "from,von,de,da,van,od,från,fra,lähettäjä,от,差出人,送信者,发件人,보낸 사람",
		"date":    "date,sent,gesendet,datum,envoyé,envoyé le,enviado,enviado el,enviada,enviada em,enviado em,fecha,data,inviato,verzonden,wysłano,skickat,sendt,lähetetty,отправлено,дата,送信日時,日時,日付,发送时间,보낸 날짜",
		"to":      "to,cc,reply-to,an,à,a,para,aan,do,till,til,vastaanottaja,кому,宛先,收件人,받는 사람",
		"subject": "subject,betreff,objet,asunto,assunto,oggetto,onderwerp,temat,ämne,emne,aihe,тема,件名,主题,제목",
	} {
		for word := range strings.SplitSeq(words, ",") {
			all[word] = name
		}
	}
	return all
}()

// headerBlockAt matches the lines "From:", "Sent:", "To:" and "Subject:", in any order. It needs a
// subject and a time of day, because a customer may describe a journey with the other three.
func headerBlockAt(lines []string) (n int) {
	found := map[string]bool{}
	for i, line := range lines[:min(len(lines), maxBlockLines)] {
		name := ""
		if end := strings.IndexAny(line, ":："); end > 0 && end < 40 {
			name = labels[strings.ToLower(strings.TrimSpace(strings.Trim(line[:end], "*")))]
		}
		if line == "" || name == "" && (i == 0 || len(found) == 4) || name == "from" && found[name] {
			break
		}
		if name != "" && (name != "date" || clock.MatchString(line)) {
			found[name], n = true, i+1
		}
	}
	if found["from"] && found["date"] && found["subject"] {
		return n
	}
	return 0
}
