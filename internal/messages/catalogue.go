package messages

// A Code names a message. Codes and the names of their parameters are stored, so
// never rename or remove one. The English may change freely, except that of a
// doubt: see [Text.Has].
type Code string

// english has the text of each code, as a text/template over its [Params].
var english = map[Code]string{}

// forCustomers has the codes that customers read. Every file in translations has a line for each.
var forCustomers = map[Code]bool{}

// define adds a code that customers read, and so needs its translations.
func define(code Code, text string) Code {
	forCustomers[code] = true
	return englishOnly(code, text)
}

// englishOnly adds a code that only staff, programs and models read.
func englishOnly(code Code, text string) Code {
	if _, taken := english[code]; taken {
		panic("messages: the code " + code + " is defined twice")
	}
	english[code] = text
	return code
}

// Define adds a line that another package shows to customers. Call it only while that package is
// initialized. Start the code with the package's name and a dot, and add it to each file in translations.
func Define(code Code, text string) Code { return define(code, text) }

// Notices tell the customer what happened in a conversation.
var (
	TurnFailed     = define("turn_failed", "Sorry, the assistant could not finish its answer. You can send another message.")
	TurnDelayed    = define("turn_delayed", "The assistant is taking longer than usual. Your message is saved, so there is no need to send it again.")
	TurnRefused    = define("turn_refused", "The assistant can't help with that.")
	ClosedTooLong  = define("closed_too_long", "This conversation has grown too long and is now closed. Please start a new one.")
	ClosedIdle     = define("closed_idle", "This conversation was closed after a week with no activity. If you still need help, please start a new one.")
	HandedOver     = define("handed_over", "This conversation has been passed to our team. Someone will reply here.")
	TakenOver      = define("taken_over", "A member of our team has joined the conversation.")
	Released       = define("released", "You are talking to the assistant again.")
	ClosedByStaff  = define("closed_by_staff", "Our team has closed this conversation. If you still need help, please start a new one.")
	AnswerPassedOn = define("answer_passed_on", "Thank you. Your answer has been passed to our team. If you need anything else, please write again.")
	ClaimCorrected = define("claim_corrected", "The assistant's last reply may be wrong. This is what our records show:\n{{lines .facts}}")
	WriteInvalid   = define("write_invalid", "Not done: the assistant asked for a change that was not valid.")
	WriteStopped   = define("write_stopped", "Not done: {{.tool}}. {{.reason}}")
	WriteNotDone   = define("write_not_done", "Not done: {{sentence .summary}}")
)

// These notices are for guests.
var (
	SignInNeeded      = define("sign_in_needed", "Please sign in to continue. This conversation will carry on where you left off.")
	SignInElsewhere   = define("sign_in_elsewhere", "We can't tell from here which account is yours. Please sign in on our site or in our app and ask there, or ask for a person.")
	SignedIn          = define("signed_in", "You are now signed in.")
	GuestLimitReached = define("guest_limit_reached", "The assistant can't answer any more messages from visitors who are not signed in just now.")
	GuestQueueFull    = define("guest_queue_full", "Our team can't take any more conversations from visitors who are not signed in just now.")
)

// These tell the customer why a file was refused.
var (
	AttachmentType       = define("attachment_type", "This kind of file can't be sent. Please send a photo (JPEG, PNG, WebP or GIF) or a PDF.")
	AttachmentHEIC       = define("attachment_heic", "Photos in the HEIC format can't be sent. Please save it as a JPEG, or send a screenshot of it.")
	AttachmentUnreadable = define("attachment_unreadable", "This file could not be opened, and may be damaged. Please try another copy, or send a screenshot of it.")
	AttachmentEncrypted  = define("attachment_encrypted", "This PDF is protected. Please send a copy with no protection, or a screenshot of it.")
	AttachmentTooLarge   = define("attachment_too_large", "This file is too large. Please send one of up to {{.megabytes}} MB.")
	AttachmentPixels     = define("attachment_pixels", "This picture has too many pixels. Please send a smaller copy, or a screenshot of it.")
	AttachmentPages      = define("attachment_pages", "One conversation can take up to {{.limit}} PDF pages. Please send only the pages that matter.")
	AttachmentLimit      = define("attachment_limit", "This conversation has no room for more files. Please start a new one to send more.")
	AttachmentQuota      = define("attachment_quota", "No more files can be sent for now. Please try again tomorrow, or describe it in words.")
	AttachmentMissing    = define("attachment_missing", "A file is no longer available. Please attach it again.")
	AttachmentSent       = define("attachment_sent", "A file in this message has been sent already. Please remove it.")
	AttachmentSkipped    = define("attachment_skipped", "We could not accept {{.name}}. {{.reason}}")
)

// These notices tell the customer the state of an action.
var (
	ActionAwaitingCustomer   = define("action_awaiting_customer", "Please confirm: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionAwaitingReview     = define("action_awaiting_review", "Waiting for our team to review: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionApproved           = define("action_approved", "Not done yet, but approved: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionRunning            = define("action_running", "Not done yet, but under way: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionAccepted           = define("action_accepted", "Not done yet, but it is being processed, and we will tell you the outcome here: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionUnknown            = define("action_unknown", "We could not tell whether this went through, and our team will check: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionSucceeded          = define("action_succeeded", "Done: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionFailed             = define("action_failed", "Not done, because it failed: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionDenied             = define("action_denied", "Not done, because it is not allowed: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionRejected           = define("action_rejected", "Not done, because our team declined it: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionWithdrawn          = define("action_withdrawn", "Not done, because it was withdrawn: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionExpired            = define("action_expired", "Not done, because it expired: {{sentence .summary}}{{with .notes}} {{.}}{{end}}")
	ActionClosedAfterRestore = define("action_closed_after_restore", "Closed: {{sentence .summary}} We had to restore our records, so we can't say whether it had been done already.")
	ActionDelayed            = define("action_delayed", "Taking longer than usual, and we will tell you the outcome here: {{sentence .summary}}")
	ActionOpenElsewhere      = define("action_open_elsewhere", "Not done here, because it is open in another of your conversations: {{sentence .summary}}")
)

// These are the values of a flag among an action's arguments.
var (
	Yes = define("value_yes", "Yes")
	No  = define("value_no", "No")
)

// These ask for a confirmation in a helpdesk.
var (
	ButtonConfirm = define("button_confirm", "Confirm")
	ButtonCancel  = define("button_cancel", "Cancel")
	ButtonStale   = define("button_stale", "That button is out of date, so it changed nothing. This is where the request stands. {{.status}}")
	ButtonLink    = define("button_link", "To confirm or cancel, open this link and sign in:")
)

// These notes follow a notice about an action.
var (
	NoteOpen     = define("note_open", "The same request is open already.")
	NoteRepeat   = define("note_repeat", "This has been done once already, and would be done again.")
	NoteRestored = define("note_restored", "We had to restore our records, so this needs approving again. Our team will first check that it has not been done already.")
	NoteEdited   = define("note_edited", "Our team changed the original request.")
	NoteChanged  = define("note_changed", "Something has changed since it was last approved.")
)

// These tell the caller of a tool, such as the model, the state of its action.
var (
	StatusAwaitingCustomer   = englishOnly("status_awaiting_customer", "It has not been done: it is pending until the customer confirms it on the prompt that they were shown.")
	StatusAwaitingReview     = englishOnly("status_awaiting_review", "It has not been done: it is pending review by staff. The customer will be told the outcome.")
	StatusApproved           = englishOnly("status_approved", "It has not been done: it is approved, and pending until it can run. The customer will be told the outcome.")
	StatusRunning            = englishOnly("status_running", "It is pending: it has started and has no outcome yet. The customer will be told the outcome.")
	StatusAccepted           = englishOnly("status_accepted", "It has not been done: the backend has accepted it, and it is pending there. It may still fail. The customer will be told the outcome.")
	StatusUnknown            = englishOnly("status_unknown", "Its outcome is unknown: it may or may not have taken effect. Staff will find out.")
	StatusSucceeded          = englishOnly("status_succeeded", "It succeeded.")
	StatusFailed             = englishOnly("status_failed", "It failed, and changed nothing.")
	StatusDenied             = englishOnly("status_denied", "It was denied, and was not done.")
	StatusRejected           = englishOnly("status_rejected", "Staff rejected it, and it was not done.")
	StatusWithdrawn          = englishOnly("status_withdrawn", "It was withdrawn, and was not done.")
	StatusRestored           = englishOnly("status_restored", "It is pending, but it may have been done already: the records were restored from a backup. Staff will find out before it can run.")
	StatusClosedAfterRestore = englishOnly("status_closed_after_restore", "It is closed, and will not run now. But it may have been done already: the records were restored from a backup.")
	StatusExpired            = englishOnly("status_expired", "It expired before it could run, and was not done.")
)

// These follow the status in the answer to a caller other than the model.
var (
	CallerNothingYet  = englishOnly("caller_nothing_yet", "Nothing has happened yet. Do not say that it is done, and do not ask for it again: okaygate runs it by itself, once, when it may.")
	CallerConfirms    = englishOnly("caller_confirms", "It waits for the customer to confirm it on the business's own site or app, which you can't do for them.")
	CallerEdited      = englishOnly("caller_edited", "Staff changed the request, so read the action's arguments before you describe it.")
	CallerDoNotRepeat = englishOnly("caller_do_not_repeat", "Do not ask for it again.")
	CallerResent      = englishOnly("caller_resent", "This is a repeat of an earlier call, so nothing was done a second time.")
	CallerAlreadyDone = englishOnly("caller_already_done", "This is a repeat: the same request has already succeeded, as {{.action}}.")
	CallerWouldRepeat = englishOnly("caller_would_repeat", "This new action would do it a second time. It runs only if a person agrees. Withdraw it if you did not mean to ask twice.")
)

// These say why a call or an action went no further. The model and the customer may read them.
var (
	UnknownTool         = englishOnly("unknown_tool", "There is no tool named {{.tool}}, or it is no longer available.")
	TooManyCalls        = englishOnly("too_many_calls", "One reply may have {{.limit}} calls, so none of these was run.")
	CallDropped         = define("call_dropped", "The turn was stopped before this call finished. It changed nothing.")
	AlreadyOpen         = englishOnly("already_open", "The customer has this very request open already, so no second one was made.")
	InvalidArguments    = define("invalid_arguments", "The arguments are invalid: {{.problem}}.")
	TooManyRecords      = define("too_many_records", "The arguments are invalid: they name more than {{.limit}} records.")
	NoRecordNamed       = englishOnly("no_record_named", "The arguments are invalid: they name no record that {{.tool}} could read.")
	UnbuildableRequest  = define("unbuildable_request", "The request can't be built from these arguments, so nothing was done.")
	NotAuthorized       = define("not_authorized", "No such record was found for this customer, or this is not allowed for them.")
	ToolNotAllowed      = englishOnly("tool_not_allowed", "This agent may not use that tool.")
	NotForGuests        = define("not_for_guests", "This needs a sign-in, which has been asked for.")
	ClaimsUnknown       = define("claims_unknown", "This needs details from the customer's sign-in, and they have not signed in to the support chat yet.")
	CheckTooSlow        = define("check_too_slow", "The request could not be checked in time, so nothing was done.")
	MissingClaim        = define("missing_claim", "This is not available for this customer.")
	SubjectUnavailable  = define("subject_unavailable", "The record could not be checked just now, so nothing was done.")
	DeniedByRule        = define("denied_by_rule", "The rules do not allow it.")
	NoPrerequisite      = define("no_prerequisite", "It can be done only after \"{{.tool}}\" for the same record, and only once for each.")
	OnlyPreviewed       = englishOnly("only_previewed", "This was only a preview, so no action was made.")
	RulesUndecided      = define("rules_undecided", "The request could not be checked, so nothing was done.")
	AlreadyRejected     = define("already_rejected", "A reviewer has already turned down this exact request.")
	Replaced            = define("replaced", "A later request replaced it.")
	ToolRemoved         = define("tool_removed", "This is no longer available.")
	ToolUnavailable     = define("tool_unavailable", "This tool is not available at present, so nothing was done.")
	ToolFailed          = define("tool_failed", "The tool failed.")
	ToolTimedOut        = define("tool_timed_out", "The tool timed out.")
	ToolInternalError   = define("tool_internal_error", "The tool failed because of an internal error.")
	BackendUnreachable  = define("backend_unreachable", "The backend could not be reached, so nothing was done.")
	BackendBusy         = define("backend_busy", "The backend is busy and refused the request. It may work later.")
	BackendUnavailable  = define("backend_unavailable", "The backend is not available just now, so nothing was done.")
	BackendRefused      = define("backend_refused", "The backend refused the request.")
	BackendErrorTooLong = define("backend_error_too_long", "The backend reported a failure, at too great a length to show.")
	ResultTooLarge      = define("result_too_large", "The result is too large.")
	ResultNotShown      = define("result_not_shown", "The result is too large or can't be shown.")
)

// These replace the result of a write that succeeded.
var (
	SucceededTooLarge = englishOnly("succeeded_too_large", "It succeeded, but its result is too large to show.")
	SucceededNotShown = englishOnly("succeeded_not_shown", "It succeeded, but its result is too large or can't be shown.")
)

// These tell reviewers why they are asked.
var (
	NoRuleMatched     = englishOnly("no_rule_matched", "No rule matched.")
	ReviewAll         = englishOnly("review_all", "The agent is set to have every write reviewed.")
	AlreadySucceeded  = englishOnly("already_succeeded", "The same request has already succeeded.")
	RecentlyOverruled = englishOnly("recently_overruled", "A reviewer recently rejected or edited a request like this.")
	CallerRemoved     = englishOnly("caller_removed", "{{.caller}} asked for this, and has been removed since.")
	RestoredAction    = englishOnly("restored_action", "The store was restored from a backup, so this may have run since. Look for its ID in the backend, and if it ran, resolve it as succeeded.")
	RestoredCustomer  = englishOnly("restored_customer", "The store was restored from a backup while this customer had a request open, so the same may have been done since. Look in the backend.")
)

// Doubts are what the gate could not settle. An approval covers only the doubts that its reviewer was shown.
var (
	RulesFailed      = englishOnly("rules_failed", "The rules could not be evaluated.")
	RuleFailed       = englishOnly("rule_failed", "The rule `{{.rule}}` could not be evaluated.")
	TotalFailed      = englishOnly("total_failed", "The total {{.total}} could not be worked out.")
	TotalIncomplete  = englishOnly("total_incomplete", "The total {{.total}} leaves out {{.action}}, whose amount could not be worked out.")
	KeyFailed        = englishOnly("key_failed", "The subject's key could not be worked out, so a repeat may go unseen.")
	SubjectIDChanged = englishOnly("subject_id_changed", "The record's id has changed since it was first fetched. If that field does not identify the record, give the subject a key.")
	RelatedUnknown   = englishOnly("related_unknown", "The outcome of a related action, {{.action}}, is unknown.")
	RelatedAccepted  = englishOnly("related_accepted", "The backend has not finished a related action, {{.action}}.")
	SimilarOpen      = englishOnly("similar_open", "An open action, {{.action}}, seems to ask the same.")
	WatchMisspelt    = englishOnly("watch_misspelt", "The config watches {{.path}}, which the record lacks, and not {{.field}}, so a change may go unseen. It should watch that, or both.")
	WatchMissing     = englishOnly("watch_missing", "The record has none of the watched fields ({{.paths}}), so a change may go unseen.")
)

// These tell staff why an action is held up or changed, or why a conversation was handed over.
var (
	RecheckFailed          = englishOnly("recheck_failed", "Its record could not be fetched, or its request could not be built. The server's log has the cause.")
	AuthorizeFailed        = englishOnly("authorize_failed", "The tool's `authorize` could not be evaluated. The server's log has the cause.")
	CredentialsRefused     = englishOnly("credentials_refused", "The backend did not accept okaygate's credentials.")
	NoToken                = englishOnly("no_token", "No access token could be fetched for the backend. The server's log has the cause.")
	RateLimited            = englishOnly("rate_limited", "The backend asked for fewer requests.")
	ErrorPage              = englishOnly("error_page", "The answer was an HTML error page, which probably came from a proxy.")
	NotTaken               = englishOnly("not_taken", "The backend did not take the request. The server's log has the cause.")
	NeverTaken             = englishOnly("never_taken", "The backend did not take it in {{.tries}} tries.")
	Retrying               = englishOnly("retrying", "A try had no clear outcome, so it is being sent again with the same idempotency key.")
	Queued                 = englishOnly("queued", "It waits for an earlier write of the same customer.")
	WaitsFor               = englishOnly("waits_for", "It runs only after {{.action}} has succeeded.")
	RecordUnreadable       = englishOnly("record_unreadable", "Its record was too large, or could not be read. The server's log has the cause.")
	Paused                 = englishOnly("paused", "Writes are paused.")
	NeedsClaims            = englishOnly("needs_claims", "The tool may read the customer's claims, and none are stored. If a tool in Go reads none, set IgnoresClaims in its gate.")
	HeldUp                 = englishOnly("held_up", "It is held up. The server's log has the cause.")
	PollFailed             = englishOnly("poll_failed", "The last check of whether it has finished failed. The server's log has the cause.")
	NeverSettled           = englishOnly("never_settled", "The backend accepted it, but nothing showed by its deadline that it had finished.")
	RequestNotBuilt        = englishOnly("request_not_built", "Its request could not be built.")
	RequestChanged         = englishOnly("request_changed", "It was not sent again, because its tool's request or credentials have changed since the first try.")
	ReviewerRemoved        = englishOnly("reviewer_removed", "{{.reviewer}} has been removed.")
	ConversationCapReached = englishOnly("conversation_cap_reached", "The spend cap for the conversation was reached.")
	DayCapReached          = englishOnly("day_cap_reached", "The spend cap for the day was reached.")
	CustomerCapReached     = englishOnly("customer_cap_reached", "The spend cap for this customer's day was reached.")
	SenderUnverified       = englishOnly("sender_unverified", "The sender is not a verified customer, and guests are not admitted.")
	TooManyArrivals        = englishOnly("too_many_arrivals", "So many messages have come that this one was not answered. It may be from an automatic responder.")
	LimitReached           = englishOnly("limit_reached", "The message was not answered, because it is over a limit: {{.why}}.")
	MessageTooLong         = englishOnly("message_too_long", "The message has more than {{.limit}} characters, so the model was not asked.")
	MessageEmpty           = englishOnly("message_empty", "The message has no text and no file.")
	NotDelivered           = englishOnly("not_delivered", "A message to the customer was not delivered: {{.why}}")
	MailUnanswered         = englishOnly("mail_unanswered", "This mail was not answered, because it seems to be {{.what}}. Its sender was not verified.")
	MailUnreadable         = englishOnly("mail_unreadable", "Look for this mail at your provider, because {{.why}}.")
	MailCameBack           = englishOnly("mail_came_back", "This mail was not answered, because it is an old one that has come back to the mailbox, marked as read. What it asks for may have been done already.")
	MailIDTaken            = englishOnly("mail_id_taken", "This mail was not answered, because an earlier one had the same ID and address, but was not verified. That one was a forgery or a copy, and may have been answered.")
	RestoredArrival        = englishOnly("restored_arrival", "This message was not answered, because it came before the store was restored from a backup. It may have been answered already, and what it asks for may have been done. Look in the backend.")
	SenderLookupFailed     = englishOnly("sender_lookup_failed", "The sender could not be looked up among the customers. The server's log has the cause.")
	CustomerAsked          = englishOnly("customer_asked", "The customer asked for a person.")
	ModelFailed            = englishOnly("model_failed", "The model could not answer: {{.why}}.")
	ModelRefusedAgain      = englishOnly("model_refused_again", "The model has declined to answer more than once.{{with .category}} The last refusal's category was {{.}}.{{end}}")
	RestoredMidTurn        = englishOnly("restored_mid_turn", "The store was restored from a backup made in the middle of a turn. What the customer asked for may have been done since.")
)

// These are the notes in a turn's result.
var (
	SearchFound      = define("search_found", `{{.tool}} found {{or .titles "nothing"}} for {{.arguments}}`)
	CallDuplicate    = define("call_duplicate", "{{.tool}}: the same request is open already")
	CallStopped      = define("call_stopped", "{{.tool}}: {{.reason}}")
	StepLimitReached = define("step_limit_reached", "the model was still calling tools after {{.replies}} replies")
	ModelDeclined    = define("model_declined", "the model declined to answer")
	ClaimMismatch    = define("claim_mismatch", "a check found that the agent's words may disagree with the record")
)
