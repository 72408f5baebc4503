package email

import "github.com/okaygate/okaygate/internal/messages"

const codePrefix = "email."

func define(key, english string) messages.Code {
	return messages.Define(messages.Code(codePrefix+key), english)
}

// The lines of a reply.
var (
	agentLabel   = define("agent", "AI assistant")
	staffLabel   = define("staff", "Support team")
	noticeLabel  = define("notice", "Notice from our system")
	sourcesLabel = define("sources", "From our help centre")
	noSubject    = define("no_subject", "Your message")
	footer       = define("footer", "To write to us again, reply to this email.")
	codeLabel    = define("code", "Code")
	howToConfirm = define("how_to_confirm", "To confirm or cancel, open this link and type the code. A reply to this email does not confirm anything.")
	codeWarning  = define("code_warning", "The code works for up to 24 hours. Do not give it to anyone. For a new one, reply to this email.")
	noMoreCodes  = define("no_more_codes", "We can't send more codes to this address today. Reply tomorrow for a new one, or sign in here to confirm:")
)

// The lines of the mail with a guest's code.
var (
	proofSubject = define("proof_subject", "Your code for our support chat")
	proofText    = define("proof_text", "Type this code in the chat in which you asked for it. It works for up to 15 minutes.")
	proofWarning = define("proof_warning", "Whoever has this code can use the chat as you. Do not give it to anyone, not even to our team. If you did not ask for it, ignore this email.")
)

// The lines of the code page. page.html names most of them by their keys.
var (
	wrongCode = define("wrong_code", "This code is wrong, has expired, or has been tried too often. Use the code in our latest email, or reply to that email for a new one.")
	tryAgain  = define("try_again", "Something went wrong on our side. Please type the code again in a moment.")
	_         = define("title", "A request for your account")
	_         = define("type_code", "Type the code from our email")
	_         = define("continue", "Continue")
	_         = define("details", "Details")
	_         = define("caution", "Confirm only if you asked for this.")
	_         = define("confirm", "Confirm")
	_         = define("cancel", "Cancel")
	_         = define("outcome_follows", "You can close this page. We will email you the outcome.")
)

// A language describes a mail or a page to the program that shows it.
type language struct {
	Locale    string // the reader's, in which the model writes; it may be empty
	Lang, Dir string // of our own lines, which may not exist in the reader's language
}

func languageOf(words messages.Translator) language {
	lang, _ := words.Source(noticeLabel)
	if lang == messages.LanguageOf(words.Locale()) {
		lang = words.Locale()
	}
	return language{Locale: words.Locale(), Lang: lang, Dir: messages.Direction(lang)}
}
