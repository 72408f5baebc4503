package slack

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
)

// The IDs of the buttons, and of the form's field.
const (
	approveButton = "approve"
	rejectButton  = "reject"
	reasonField   = "reason"
)

var statuses = map[action.State]string{
	action.AwaitingCustomer: "Waiting for the customer",
	action.AwaitingReview:   "Needs review",
	action.Approved:         "Approved",
	action.Running:          "Approved",
	action.Accepted:         "Not done yet: the backend is processing it",
	action.Unknown:          "Outcome unknown",
	action.Succeeded:        "Done",
	action.Failed:           "Failed",
	action.Denied:           "Denied when checked again",
	action.Rejected:         "Rejected",
	action.Withdrawn:        "Withdrawn",
	action.Expired:          "Expired",
}

// render returns the content that a tracked message should show for an action.
func (app *App) render(a *action.Action, p *trackedMessage) message {
	switch {
	case p.Digest == "" && a.State == action.Unknown:
		return app.note(a, statuses[a.State], "It may have taken effect, and will not be sent again. Look in the backend, and record what you find.")
	case p.Digest == "":
		return app.note(a, statuses[a.State], "Resolved by "+sanitize(a.Outcome.ResolvedBy, maxName)+".")
	case p.outdated(a):
		return app.note(a, "Changed since this card", "It has a newer card.")
	}
	return app.card(a, p.Brief)
}

// fitsOnCard reports whether a card can show everything that an approval depends on.
func fitsOnCard(a *action.Action) bool {
	why := sanitizeProse(a.Need.Why.String(), maxWhy)
	return len(formatObject(a.Arguments)) <= maxArguments && why == sanitizeProse(a.Need.Why.String(), 2*maxWhy)
}

func (app *App) card(a *action.Action, brief bool) message {
	status := statuses[a.State]
	if a.State == action.AwaitingReview && a.EscalatedTo != "" {
		status += ", escalated to " + sanitize(a.EscalatedTo, maxName)
	}
	notification, head := heading(a, status)
	if a.Repeats != "" {
		head.line("The same request has already succeeded.", bold)
	}
	parts := []slack.RichTextElement{head.section()}
	if arguments := formatObject(a.Arguments); !brief && len(arguments) <= maxArguments {
		parts = append(parts, preformatted(arguments))
	}

	var footer richText
	if !brief {
		footer = details(a)
	}
	approvable := !brief && fitsOnCard(a) && a.CountAnswers() == 0
	switch {
	case a.State != action.AwaitingReview:
	case a.CountAnswers() > 0:
		footer.line("The customer has answered a question about this, so it can be approved only in the inbox.", bold)
	case !approvable:
		footer.line("This is too long to show whole here, so it can be approved only in the inbox.", bold)
	}
	footer.inboxLink(app.linkTo(a))

	m := message{notification, []slack.Block{slack.NewRichTextBlock("", append(parts, footer.section())...)}}
	if a.State == action.AwaitingReview {
		m.blocks = append(m.blocks, buttons(a, approvable))
	}
	return m
}

func heading(a *action.Action, status string) (notification string, p richText) {
	summary := sanitize(a.Summary, maxText)
	p.line(status, bold)
	p.line(summary, nil)
	return status + ": " + summary, p
}

func details(a *action.Action) (p richText) {
	p.field("Tool", a.Tool)
	p.field("Customer", sanitize(a.Customer.ID, maxName))
	if a.Caller.AsReviewer() == nil { // a reviewer who calls is the actor, and is named below
		p.field("Spoken for by", sanitize(a.Customer.Actor, maxName))
	}
	p.field("Asked for by", describeCaller(a.Caller.Label()))
	p.channel(a.Customer.ID, a.AskedThrough())
	p.field("Why", cmp.Or(sanitizeProse(a.Need.Why.String(), maxWhy), sanitizeProse(a.Rule, maxText)))
	if n := len(a.Attachments); n > 0 {
		p.field("Files", fmt.Sprintf("%d from the customer, to see in the inbox", n))
	}
	for i, c := range a.Changes {
		if i == maxListed {
			p.field("Changed", fmt.Sprint(len(a.Changes)-i, " more"))
			break
		}
		value := func(v []byte) string { return cmp.Or(sanitize(string(v), maxName), "nothing") }
		p.field("Changed", fmt.Sprintf("%s, from %s to %s", sanitize(c.Field, maxName), value(c.From), value(c.To)))
	}
	if a.State == action.AwaitingReview {
		p.field("Needs", needs(a))
		p.timeField("Expires", a.ExpiresAt)
	}
	var current []action.Decision
	for _, d := range a.Decisions {
		if d.Digest == a.Digest {
			current = append(current, d)
		}
	}
	for _, d := range current[max(0, len(current)-maxListed):] {
		by := cmp.Or(describeCaller(d.Caller), sanitize(cmp.Or(d.Reviewer, d.Actor, "the customer"), maxName))
		p.field(decisionLabel(d)+" by", strings.TrimSpace(by+" "+sanitize(identity.DescribeDecision(d.Channel), maxName)))
	}
	p.field("Resolved by", sanitize(a.Outcome.ResolvedBy, maxName))
	p.field("Reason", sanitizeProse(a.Outcome.Reason.String(), maxText))
	p.quotedField("The caller's own words, not verified", sanitizeProse(a.CallerReason, maxText))
	return p
}

// describeCaller names the caller with a label. It returns "" for the model.
func describeCaller(label string) string {
	if label == "" {
		return ""
	}
	return sanitize(identity.DescribeCaller(label), maxName)
}

func needs(a *action.Action) string {
	who := "a reviewer"
	if a.Need.Quorum > 1 {
		who = fmt.Sprint(a.Need.Quorum, " reviewers")
	}
	if a.Need.Role != "" {
		who += " with the role " + sanitize(a.Need.Role, maxName)
		if a.EscalatedTo != "" {
			who += " or " + sanitize(a.EscalatedTo, maxName)
		}
	}
	if _, approvals := a.Consent(a.Need); a.Need.Quorum > 1 {
		who += fmt.Sprintf(" (%d so far)", approvals)
	}
	return who
}

func decisionLabel(d action.Decision) string {
	switch {
	case d.NewRequest:
		return "Asked for, in an edit,"
	case d.Void:
		return "No longer counts: approved"
	case d.Edit:
		return "Edited"
	case d.Approve && d.Reviewer != "":
		return "Approved"
	case d.Approve:
		return "Confirmed"
	case d.Reviewer != "":
		return "Rejected"
	}
	return "Withdrawn"
}

func buttons(a *action.Action, approvable bool) slack.Block {
	value := a.ID + " " + a.Digest
	reject := slack.NewButtonBlockElement(rejectButton, value, label("Reject")).WithStyle(slack.StyleDanger)
	if !approvable {
		return slack.NewActionBlock("", reject)
	}
	approve := slack.NewButtonBlockElement(approveButton, value, label("Approve")).WithStyle(slack.StylePrimary)
	approve.Confirm = slack.NewConfirmationBlockObject(
		label("Approve this?"), label("It runs as soon as it has the approvals that it needs."), label("Approve"), label("Cancel"))
	return slack.NewActionBlock("", approve, reject)
}

// note returns a short message about an action, with no buttons.
func (app *App) note(a *action.Action, status string, more ...string) message {
	notification, p := heading(a, status)
	p.field("Customer", sanitize(a.Customer.ID, maxName))
	p.field("Asked for by", describeCaller(a.Caller.Label()))
	p.line(strings.Join(more, " "), nil)
	p.inboxLink(app.linkTo(a))
	return message{notification, []slack.Block{p.block()}}
}

func (app *App) handedOver(customer, conversation string, h handOver) message {
	status, name := "A customer is waiting for a person", customer
	if identity.IsGuest(customer) {
		status, name = "A guest is waiting for a person", identity.GuestName(customer)+" (not signed in, and not verified)"
	}
	var p richText
	p.line(status, bold)
	p.field("Customer", sanitize(name, maxName))
	p.channel(customer, h.Channel)
	p.field("Replies go to", sanitize(h.Address, maxText))
	p.field("Why", sanitizeProse(h.Reason, maxText))
	p.inboxLink(app.cfg.InboxURL + "/conversations/" + conversation)
	return message{status, []slack.Block{p.block()}}
}

func (app *App) linkTo(a *action.Action) string { return app.cfg.InboxURL + "/actions/" + a.ID }

// rejectionForm returns the form that asks for a reason. It carries the details of the click that
// opened it.
func rejectionForm(a *action.Action, c click) slack.ModalViewRequest {
	const maxReason = 2000
	var about richText
	about.line(cmp.Or(sanitize(a.Summary, maxText), a.Tool), nil)
	field := slack.NewPlainTextInputBlockElement(nil, reasonField)
	field.Multiline, field.MaxLength, field.FocusOnLoad = true, maxReason, true
	return slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: rejectButton, PrivateMetadata: strings.Join([]string{c.action, c.digest, c.channel}, " "),
		Title: label("Reject"), Submit: label("Reject"), Close: label("Cancel"),
		Blocks: slack.Blocks{BlockSet: []slack.Block{
			about.block(), slack.NewInputBlock(reasonField, label("Reason"), label("The customer will read this."), field),
		}},
	}
}
