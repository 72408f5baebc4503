package demo

import (
	"fmt"
	"strings"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/examples/shop"
)

// The demo has two customers. Each conversation is in the language of its customer's token.
var (
	english = okaygate.Customer{ID: shop.CustomerID}
	german  = okaygate.Customer{ID: "cus_other", Claims: map[string]any{"locale": "de"}}
)

// A suggestion is a message to try, and what it leads to.
type suggestion struct {
	Text, Promise string
	Photo         bool // it is sent with the sample photo
	German        bool // the German customer sends it
}

// Each suggestion must keep its promise, whichever of the others have come first. So the English
// customer's refunds are each over the day's $50, and together within their order's total.
var suggestions = []suggestion{
	{Text: "Refund $240 on order 1002", Promise: "Staff must review it"},
	{Text: "Cancel order 1003", Promise: "You confirm it"},
	{Text: "Refund $510 on order 1002", Promise: "You, then two reviewers"},
	{Text: "It came cracked. Refund $60 on order 1002", Promise: "With a photo, which staff review", Photo: true},
	{Text: "Erstatte $12 für Bestellung 2001", Promise: "A German customer, who confirms it", German: true},
	{Text: "Refund $5 on order 2001", Promise: "Not yours, so denied"},
	{Text: "Show my orders", Promise: "A read"},
	{Text: "What is your return policy?", Promise: "From the help centre"},
}

// line returns what is typed in the terminal to send the suggestion.
func (s suggestion) line() string {
	switch {
	case s.Photo:
		return "/photo " + s.Text
	case s.German:
		return "/de " + s.Text
	}
	return s.Text
}

// suggestionList returns the suggestions as the terminal shows them.
func suggestionList() string {
	var list strings.Builder
	list.WriteString("You are a customer on the enterprise plan. Try these, in any order:\n")
	for _, s := range suggestions {
		fmt.Fprintf(&list, "  %-50s%s\n", s.line(), s.Promise)
	}
	return list.String() + `  What plan am I on? / Is MUG-1 in stock? / Change my plan to team
To confirm, type yes. To review, type /reviewer and then /approve.
/help lists the commands, and /quit leaves.`
}
