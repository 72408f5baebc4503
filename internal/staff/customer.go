package staff

import (
	"context"
	"errors"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// customerRows is how many conversations, and how many actions, a [CustomerDetails] has.
const customerRows = 20

// Profile returns what staff may be shown of a customer's claims.
func (s *Service) Profile(c identity.Customer) identity.Profile {
	return c.Profile(s.tools.SendsAsCredential)
}

// CustomerDetails is a customer with their latest conversations and actions, newest first.
type CustomerDetails struct {
	identity.Profile
	Conversations ConversationPage
	Actions       ActionPage
	Totals        []Total // those that are kept per customer
}

// CustomerDetails returns what is stored about a customer. For a valid ID that has never been seen, that is nothing.
func (s *Service) CustomerDetails(ctx context.Context, r identity.Reviewer, id string) (CustomerDetails, error) {
	customer := identity.Customer{ID: id}
	if err := identity.CheckID(id); err != nil {
		return CustomerDetails{}, err
	}
	return txn.ReadAs(ctx, s.db, r, func(tx *store.Tx) (d CustomerDetails, err error) {
		latest, err := tx.Identity(customer, &identity.Caller{Kind: identity.Staff})
		if err != nil {
			return d, err
		}
		var errs [3]error
		d.Conversations, errs[0] = conversationPage(tx, store.Filter{Customer: id, Newest: true, ByMessage: true, Limit: customerRows})
		d.Actions, errs[1] = actionPage(tx, store.Filter{Customer: id, Newest: true, Limit: customerRows})
		d.Totals, errs[2] = s.customerTotals(tx, id)
		if latest.ClaimsUnknown && len(d.Conversations.Rows) > 0 { // others have always spoken for them
			latest = &d.Conversations.Rows[0].Customer
		}
		d.Profile = s.Profile(*latest)
		return d, errors.Join(errs[:]...)
	})
}

// customerTotals sums each total once, even if several tools add to it.
func (s *Service) customerTotals(tx *store.Tx, customer string) (totals []Total, err error) {
	for _, name := range s.tools.WriteNames() {
		tool := s.tools.Write(name)
		for _, total := range tool.Write.Totals {
			if total.Per != nil || slices.ContainsFunc(totals, func(t Total) bool { return t.Name == total.Name && t.Window == total.Window }) {
				continue
			}
			ledger, err := tx.Ledger(s.tools, tool, customer, "", s.log)
			if err != nil {
				return nil, err
			}
			totals = append(totals, Total{Name: total.Name, Sum: total.Sum(ledger, &action.Action{}), Window: total.Window})
		}
	}
	return totals, nil
}
