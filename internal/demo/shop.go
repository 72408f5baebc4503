package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/okaygate/okaygate"
)

const customerID = "cus_demo"

type account struct {
	ID        string `json:"id"`
	Plan      string `json:"plan"`
	Status    string `json:"status"`
	OpenCases int    `json:"open_cases"`
}

type order struct {
	ID       string `json:"id"`
	Customer string `json:"customer_id"`
	Item     string `json:"item"`
	Status   string `json:"status"`
	Total    int64  `json:"total_cents"`
	Refunded int64  `json:"refunded_cents"`
}

func (o order) refundable() int64 { return o.Total - o.Refunded }

type receipt struct {
	ID   string `json:"receipt"`
	What string `json:"what"`
	Key  string `json:"idempotency_key"`
}

type books struct {
	Accounts map[string]account `json:"accounts"`
	Orders   map[string]order   `json:"orders"`
	Stock    map[string]int     `json:"stock"`
	Receipts []receipt          `json:"receipts"`
}

func openingBooks() books {
	return books{
		Accounts: map[string]account{
			customerID:  {customerID, "enterprise", "active", 2},
			"cus_other": {"cus_other", "free", "active", 0},
		},
		Orders: map[string]order{
			"1001": {"1001", customerID, "Two mugs", "delivered", 24_00, 0},
			"1002": {"1002", customerID, "Espresso machine", "delivered", 890_00, 0},
			"1003": {"1003", customerID, "Kettle", "processing", 45_00, 0},
			"2001": {"2001", "cus_other", "Teapot", "delivered", 38_00, 0},
		},
		Stock: map[string]int{"MUG-1": 7, "KETTLE-1": 3, "TEAPOT-1": 0},
	}
}

// A shop is the demo's backend. Its books are one JSON file, apart from the
// agent's store, as a real backend's would be.
type shop struct {
	mu   sync.Mutex
	path string
}

func openShop(path string) (*shop, error) {
	s := &shop{path: path}
	_, err := s.books()
	return s, err
}

func (s *shop) books() (books, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return openingBooks(), nil
	}
	var b books
	if err == nil {
		err = json.Unmarshal(data, &b)
	}
	if err != nil {
		return b, fmt.Errorf("the shop's file %s can't be read (remove it to start afresh): %w", s.path, err)
	}
	return b, nil
}

// find looks a record up in one of the books.
func find[T any](s *shop, book func(books) map[string]T, id string) (T, error) {
	b, err := s.books()
	record, ok := book(b)[id]
	if err == nil && !ok {
		err = okaygate.ErrNotFound
	}
	return record, err
}

// once makes a change and issues its receipt, unless the key has one already.
func (s *shop) once(key string, change func(books) (what string, err error)) (receipt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b, err := s.books()
	if err != nil {
		return receipt{}, err
	}
	for _, r := range b.Receipts {
		if r.Key == key {
			return r, nil
		}
	}
	what, err := change(b)
	if err != nil {
		return receipt{}, err
	}
	r := receipt{ID: fmt.Sprintf("R-%04d", len(b.Receipts)+1), What: what, Key: key}
	b.Receipts = append(b.Receipts, r)

	data, err := json.MarshalIndent(b, "", "  ")
	if err == nil {
		err = os.WriteFile(s.path+".new", data, 0o600)
	}
	if err == nil {
		err = os.Rename(s.path+".new", s.path)
	}
	return r, err
}

func money(cents int64) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) }
