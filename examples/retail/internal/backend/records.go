package backend

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
)

// A DB is the shop's records, in the form of db.json. A record is replaced and
// never changed in place, so copies of a DB can share them.
type DB struct {
	Products map[string]Product `json:"products"`
	Users    map[string]User    `json:"users"`
	Orders   map[string]Order   `json:"orders"`
}

// A Product is a kind of thing, such as a kettle.
type Product struct {
	ID       string             `json:"product_id"`
	Name     string             `json:"name"`
	Variants map[string]Variant `json:"variants"`
}

// A Variant is a product with its options chosen.
type Variant struct {
	ID        string            `json:"item_id"`
	Options   map[string]string `json:"options"`
	Available bool              `json:"available"`
	Price     Cents             `json:"price"`
}

// A User is a customer's account.
type User struct {
	ID   string `json:"user_id"`
	Name struct {
		First string `json:"first_name"`
		Last  string `json:"last_name"`
	} `json:"name"`
	Address Address           `json:"address"`
	Email   string            `json:"email"`
	Methods map[string]Method `json:"payment_methods"`
	Orders  []string          `json:"orders"`
}

// An Address is where parcels go.
type Address struct {
	Line1   string `json:"address1"`
	Line2   string `json:"address2"`
	City    string `json:"city"`
	State   string `json:"state"`
	Country string `json:"country"`
	Zip     string `json:"zip"`
}

// A Method is a way to pay.
type Method struct {
	ID       string `json:"id"`
	Source   string `json:"source"`
	Brand    string `json:"brand,omitzero"`
	LastFour string `json:"last_four,omitzero"`
	Balance  *Cents `json:"balance,omitzero"` // only a gift card has one
}

// An Order is a purchase, and what has become of it.
type Order struct {
	ID           string        `json:"order_id"`
	User         string        `json:"user_id"`
	Address      Address       `json:"address"`
	Items        []Item        `json:"items"`
	Status       string        `json:"status"`
	Fulfillments []Fulfillment `json:"fulfillments"`
	Payments     []Payment     `json:"payment_history"`

	// These are null until they apply.
	CancelReason       *string  `json:"cancel_reason"`
	ExchangeItems      []string `json:"exchange_items"`
	ExchangeNewItems   []string `json:"exchange_new_items"`
	ExchangeMethod     *string  `json:"exchange_payment_method_id"`
	ExchangeDifference *Cents   `json:"exchange_price_difference"`
	ReturnItems        []string `json:"return_items"`
	ReturnMethod       *string  `json:"return_payment_method_id"`
}

// An Item is one unit of a variant, at the price that was paid.
type Item struct {
	ID      string            `json:"item_id"`
	Product string            `json:"product_id"`
	Name    string            `json:"name"`
	Options map[string]string `json:"options"`
	Price   Cents             `json:"price"`
}

// A Fulfillment is a shipment.
type Fulfillment struct {
	Tracking []string `json:"tracking_id"`
	Items    []string `json:"item_ids"`
}

// A Payment is money that was taken or given back.
type Payment struct {
	Type   string `json:"transaction_type"` // payment or refund
	Amount Cents  `json:"amount"`
	Method string `json:"payment_method_id"`
}

// Cents is an amount of money. In JSON it is in dollars.
type Cents int64

// MarshalJSON writes dollars.
func (c Cents) MarshalJSON() ([]byte, error) { return json.Marshal(float64(c) / 100) }

// UnmarshalJSON reads dollars, to the nearest cent.
func (c *Cents) UnmarshalJSON(text []byte) error {
	var dollars float64
	err := json.Unmarshal(text, &dollars)
	*c = Cents(math.Round(dollars * 100))
	return err
}

func (db DB) clone() DB { return DB{db.Products, maps.Clone(db.Users), maps.Clone(db.Orders)} }

// Differences returns the sorted IDs of the users and orders that are not the
// same in another state of the same shop. No tool adds or removes a record.
func (db DB) Differences(other DB) []string {
	return slices.Sorted(slices.Values(append(differences(db.Users, other.Users), differences(db.Orders, other.Orders)...)))
}

func differences[T any](a, b map[string]T) (ids []string) {
	for id := range a {
		if !reflect.DeepEqual(a[id], b[id]) {
			ids = append(ids, id)
		}
	}
	return ids
}
