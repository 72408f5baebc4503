package server

// A page is part of a list.
type page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"The cursor of the next page, or null if this is the last."`
}

// paginate reads the page after a cursor, which is the ID of an item.
func paginate[T any](list func(after string, limit int) ([]T, error), cursor string, limit int, id func(T) string) (page[T], error) {
	items, err := list(cursor, limit)
	p := page[T]{Items: append([]T{}, items...)}
	if err != nil || len(items) < limit {
		return p, err
	}
	last := id(items[limit-1])
	more, err := list(last, 1)
	if len(more) > 0 {
		p.Next = &last
	}
	return p, err
}
