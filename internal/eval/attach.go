package eval

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/core/record"
)

// A file is attached to a customer's message. It is either read from the disk, or is a blank one of some type.
type file struct {
	Name string `json:"name,omitzero"`
	Type string `json:"type"`

	data []byte
}

// files reads a step's attach key. A path is relative to the scenario's file.
func (r reader) files(v config.Value) (all []file) {
	for _, item := range nonEmpty(v, config.Value.Items) {
		if item = item.Named("a file"); item.IsMapping() {
			f := item.Fields("name", "type")
			mediaType := f.Need("type", "say which kind of blank file to send").Choice(attachment.JPEG, attachment.PNG, attachment.PDF)
			all = append(all, file{f.Get("name").NonEmptyText(), mediaType, media.Placeholder(mediaType)})
		} else if path := item.NonEmptyText(); path != "" {
			if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(r.file), path)
			}
			data, err := readAttachment(path)
			if err != nil {
				item.Report("this file can't be attached: %v", err)
			}
			all = append(all, file{Name: filepath.Base(path), data: data})
		}
	}
	return all
}

func readAttachment(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > attachment.MaxUploadBytes) {
		return nil, fmt.Errorf("%s is not a file of up to %d MiB", path, attachment.MaxUploadBytes>>20)
	}
	return os.ReadFile(path)
}

// say sends a step's message, with its files.
func (t *trial) say(ctx context.Context, s *step, who okaygate.Person) error {
	draft := okaygate.Draft{Text: s.text}
	for _, f := range s.Attach {
		stored, err := t.agent.Upload(ctx, t.customer(), t.chat, f.Name, bytes.NewReader(f.data))
		if err != nil {
			return fmt.Errorf("attach %s: %w", f.Name, err)
		}
		draft.Attachments = append(draft.Attachments, stored.ID)
	}
	_, err := t.agent.SendDraft(ctx, who, t.chat, draft)
	return err
}

// sayStep returns the step that sends some of a customer's messages as one. Blank files take the place
// of theirs, so that no photo ends up in a repository.
func sayStep(sent ...*record.Message) *step {
	s := &step{verb: say}
	s.join(sent)
	return s
}

// join adds some of a customer's messages to a step's own.
func (s *step) join(sent []*record.Message) {
	for _, m := range sent {
		if text := m.Text.String(); s.text == "" || text == "" {
			s.text += text
		} else {
			s.text += "\n" + text
		}
		for _, f := range m.Attachments {
			s.Attach = append(s.Attach, file{Name: f.Name, Type: f.Type})
		}
	}
}
