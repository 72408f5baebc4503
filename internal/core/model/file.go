package model

import (
	"bytes"
	"encoding/json"
)

// FileBlock is the type of the block that stands for a file in the stored history, as
// {"type":"attachment","id":ID}. A client puts the file in its place.
const FileBlock = "attachment"

// FileMark starts the text block that comes before each file, and gives its name.
const FileMark = "⟦okaygate: The customer attached a file, with this name:⟧"

// A File is an image or a PDF that a customer sent.
type File struct {
	Type string // its media type
	Data []byte
}

// CutFile splits a user message's content around its first [FileBlock]. No text can
// pass for one, because the quotes in a JSON string are escaped.
func CutFile(content json.RawMessage) (before []byte, id string, after []byte, found bool) {
	before, rest, found := bytes.Cut(content, []byte(`{"type":"`+FileBlock+`","id":"`))
	quoted, after, _ := bytes.Cut(rest, []byte(`"}`))
	return before, string(quoted), after, found
}

// FileIDs lists the files that the request is to show the model.
func (r Request) FileIDs() (ids []string) {
	for _, m := range r.History[min(r.Concessions.FilesFrom, len(r.History)):] {
		for rest, more := m.Content, !m.Assistant; more; {
			var id string
			if _, id, rest, more = CutFile(rest); more {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
