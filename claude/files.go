package claude

import (
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/okaygate/okaygate/internal/core/model"
)

// fileNotShown takes the place of a file that the API refused, or that is gone.
const fileNotShown = `{"type":"text","text":"⟦okaygate: The file could not be shown to you. It is saved, and staff can see it.⟧"}`

// filePattern matches an error that is about a file. Some servers report one as a 404 or a 500.
var filePattern = regexp.MustCompile(`(?i)\b(images?|image_url|documents?|pdfs?|media_type|vision|multi-?modal)\b`)

// appendWithFiles appends a user message's content, with each file in place of the block that stands
// for it. Bedrock and Vertex take files only as base64.
func appendWithFiles(body, content []byte, files map[string]model.File) []byte {
	for {
		before, id, after, found := model.CutFile(content)
		if body, content = append(body, before...), after; !found {
			return body
		}
		file, shown := files[id]
		if !shown {
			body = append(body, fileNotShown...)
			continue
		}
		kind := "document"
		if strings.HasPrefix(file.Type, "image/") {
			kind = "image"
		}
		body = append(body, `{"type":"`+kind+`","source":{"type":"base64","media_type":"`+file.Type+`","data":"`...)
		body = append(base64.StdEncoding.AppendEncode(body, file.Data), `"}}`...)
	}
}

// encodedSize returns about how much some files add to a request.
func encodedSize(files map[string]model.File) (size int) {
	for _, file := range files {
		size += len(fileNotShown) + base64.StdEncoding.EncodedLen(len(file.Data))
	}
	return size
}

// blamesFiles reports whether a request failed because of its files, or may fit without them.
func blamesFiles(failure *model.Error) bool {
	api, isAPIError := errors.AsType[*anthropic.Error](failure)
	return failure.Code == model.ContextFull ||
		isAPIError && api.StatusCode != http.StatusTooManyRequests && failure.Code != model.Unauthorized && filePattern.MatchString(api.RawJSON())
}

// withoutFiles gives up the files so far, and the thinking that is bound to them. A later file is tried again.
func withoutFiles(req model.Request) model.Concessions {
	c := req.Concessions
	c.FilesFrom = len(req.History)
	if hasReplies(req) {
		c.ThinkingFrom = len(req.History)
	}
	return c
}
