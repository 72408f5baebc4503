package inbox

import (
	"cmp"
	"net/url"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/staff"
)

func (in *inbox) customer(req *request) error {
	details, err := in.Views.CustomerDetails(req.r.Context(), req.Who, cmp.Or(req.r.PathValue("id"), req.r.URL.Query().Get("id")))
	if err != nil {
		return err
	}
	return req.render("customer", struct {
		*request
		staff.CustomerDetails
	}{req, details})
}

// A customerLink is the data of the templates customer-name and customer-link.
type customerLink struct {
	identity.Profile
	URL     string
	Channel string
	Address string // see [request.Sender]
}

// About returns what a page shows of a customer.
func (req *request) About(c identity.Customer) customerLink {
	path := "/" + url.PathEscape(c.ID)
	if c.ID == "." || c.ID == ".." { // a browser resolves these, even if they are escaped
		path = "?id=" + c.ID
	}
	return customerLink{Profile: req.views.Profile(c), URL: req.Base + "/customers" + path, Channel: c.Channel}
}
