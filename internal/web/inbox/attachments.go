package inbox

import (
	"slices"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/web/httpserver"
)

func (in *inbox) attachment(req *request) error {
	f, err := in.Files.Attachment(req.r.Context(), req.Who, req.r.PathValue("id"))
	if err == nil {
		httpserver.SendFile(req.w, f.Name, f.Type, f.Data)
	}
	return err
}

// A fileList is the data of the template "files".
type fileList struct {
	Base  string
	Place string // keeps the IDs of a file's links apart, where a page has several
	Files []attachment.Info
}

// FileList prepares some files for the template "files".
func (t transcript) FileList(place string, files []attachment.Info) fileList {
	return fileList{t.Base, place, files}
}

// LaterFiles returns the files that the customer has sent since the action was asked for.
func (p actionPage) LaterFiles() []attachment.Info {
	return slices.DeleteFunc(slices.Clone(p.Chat.Attachments), func(f attachment.Info) bool { return slices.Contains(p.Attachments, f) })
}
