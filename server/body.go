package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/okaygate/okaygate/internal/core/canon"
)

// readBody reads a request's body, within the limits, and puts it back in r as JSON. The declared
// content type is ignored, because curl -d labels every body as a form.
func (h *Handler) readBody(x *exchange, r *http.Request) error {
	tooLarge := newProblem(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", h.maxBody)
	if r.ContentLength > h.maxBody {
		return tooLarge
	}
	body, err := h.receive(x, r)
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return tooLarge
	case errors.As(err, new(*problem)):
		return err
	case err != nil:
		return incompleteBody(err)
	}
	x.unread, x.claim.mayHaveStored = false, true

	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if err := canon.CheckDepth(body, h.maxDepth); err != nil {
		return newProblem(http.StatusBadRequest, "body: %v", err)
	}
	r.Body, r.Header = io.NopCloser(bytes.NewReader(body)), r.Header.Clone()
	r.Header.Set("Content-Type", jsonType)
	return nil
}

// incompleteBody is the answer to a request whose body could not be read to its end.
func incompleteBody(cause error) *problem {
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		return newProblem(http.StatusRequestTimeout, "the body took too long to arrive")
	}
	return newProblem(http.StatusBadRequest, "the body ended before it was complete")
}

// receive reads a body. Before it reads more than [freeBytes], it waits for room for all that may follow.
func (h *Handler) receive(x *exchange, r *http.Request) ([]byte, error) {
	source := http.MaxBytesReader(x.ResponseWriter, r.Body, h.maxBody)
	body, err := io.ReadAll(io.LimitReader(source, freeBytes+1))
	if err == nil && len(body) > freeBytes {
		most := r.ContentLength
		if most < 0 {
			most = h.maxBody
		}
		if err := x.claim.await(r.Context(), int(min(most, totalBytes)), 0); err != nil {
			return nil, err
		}
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), source))
	}
	return body, cmp.Or(err, x.claim.resize(len(body), 0))
}

// decodeJSON refuses input that encoding/json accepts: a key in the wrong case, an unknown or
// repeated key, and invalid Unicode. Its errors do not name Go types.
func decodeJSON(data []byte, v any) error {
	return decodeJSONWith(data, v, jsonv2.RejectUnknownMembers(true))
}

func decodeJSONWith(data []byte, v any, options jsonv2.Options) error {
	err := jsonv2.Unmarshal(data, v, options)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %.40q is given twice", syntax.JSONPointer.LastToken())
		}
		return fmt.Errorf("not valid JSON at byte %d (%w)", syntax.ByteOffset, syntax.Err)
	}
	if semantic, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		if errors.Is(err, jsonv2.ErrUnknownName) {
			return fmt.Errorf("the key %.40q is unknown; keys are in lower case", semantic.JSONPointer.LastToken())
		}
		return fmt.Errorf("the value at byte %d is out of range or of the wrong type", semantic.ByteOffset)
	}
	return err
}

// encodeJSON writes v as one line.
func encodeJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}
