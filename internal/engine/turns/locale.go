package turns

import (
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

// localeOf returns the locale of a new conversation, or "" if none is set anywhere.
func (s *Service) localeOf(customer identity.Customer, o Opening) (string, error) {
	if o.Locale == "" {
		return s.messages.Choose(customer.Claims, o.AcceptLanguage), nil
	}
	locale, err := messages.ParseLocale(o.Locale)
	if err != nil {
		return "", fault.New(fault.ErrInvalid, "the locale %v", err)
	}
	return locale, nil
}

// localeNote ends the preamble. A locale has only registered subtags, so it can't hold an instruction.
func localeNote(locale string) string {
	if locale == "" {
		return ""
	}
	return " The customer's locale is " + locale + ". Use its language until they write in another, and its way of writing amounts and dates."
}
