package inbound

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"
	"golang.org/x/net/html/charset"
)

// maxDetect is the size of the largest mail in which enmime guesses a missing charset, which is slow.
const maxDetect = 256 << 10

// A bodyReader reads one mail and the mails attached to it, which share its limits.
type bodyReader struct {
	parts, multiparts, html int
	attached                bool // an attached mail is being read
}

// A body is what has been found in the parts of one mail.
type body struct {
	*bodyReader
	mail  *Mail
	page  page // of all HTML parts
	files []*enmime.Part
}

func (r *bodyReader) read(m *Mail, raw []byte) (err error) {
	defer func() {
		if recover() != nil { // a fault in a parser must not stop the mailbox
			err = fmt.Errorf("%w: its structure is damaged", ErrUnreadable)
		}
	}()
	root, err := r.parse(raw)
	if err != nil {
		return err
	}
	b := &body{bodyReader: r, mail: m}
	text, err := b.text(root)
	if err != nil {
		return err
	}
	if len(text) > MaxText {
		return errTooMuchText
	}
	m.FullText = strings.TrimSpace(text)
	m.Text = m.withoutQuotes(m.FullText)
	b.attach()
	return nil
}

var errTooMuchText = fmt.Errorf("%w: it has more than %d KiB of text", ErrTooLarge, MaxText>>10)

func (r *bodyReader) parse(raw []byte) (*enmime.Part, error) {
	// enmime has no limit on depth, but it calls this before it enters a part.
	var overLimit error
	parseType := func(field string) (string, map[string]string, []string, error) {
		if len(field) > maxContentType {
			overLimit = fmt.Errorf("%w: a part's type or name has more than %d KiB", ErrTooLarge, maxContentType>>10)
		}
		if overLimit != nil {
			return "", nil, nil, overLimit
		}
		kind, params, invalid, err := mediatype.Parse(field)
		if params["boundary"] != "" {
			if r.multiparts++; r.multiparts > 2*MaxMultiparts { // it asks twice about each
				overLimit = fmt.Errorf("%w: more than %d of its parts contain other parts", ErrTooLarge, MaxMultiparts)
			}
		}
		switch label := strings.ToLower(params["charset"]); {
		case params == nil:
		case label == "us-ascii", label == "iso-8859-1", label == "" && len(raw) > maxDetect:
			// These labels are defaults, and often wrong. This makes enmime leave the bytes to toUTF8.
			params["charset"] = "utf-8"
		}
		return kind, params, invalid, cmp.Or(overLimit, err)
	}
	root, err := enmime.NewParser(enmime.SetCustomParseMediaType(parseType), enmime.MaxMIMEParts(MaxParts), enmime.MaxStoredPartErrors(20),
		enmime.DisableCharacterDetection(true), enmime.MultipartWOBoundaryAsSinglePart(true)).ReadParts(bytes.NewReader(raw))
	if _, ok := errors.AsType[*enmime.TooManyPartsError](err); ok {
		return nil, errTooManyParts
	}
	if err != nil { // its text may quote the mail
		err = fmt.Errorf("%w: its structure is damaged", ErrUnreadable)
	}
	return root, cmp.Or(overLimit, err)
}

var errTooManyParts = fmt.Errorf("%w: it has more than %d parts", ErrTooLarge, MaxParts)

// text returns the text of a part, and collects its files.
func (b *body) text(p *enmime.Part) (string, error) {
	if b.parts++; b.parts > MaxParts+1 {
		return "", errTooManyParts
	}
	isMultipart := strings.HasPrefix(p.ContentType, "multipart/")
	isText := p.ContentType == "" || p.ContentType == "text/plain" || p.ContentType == "text/html" || isMultipart
	switch {
	case p.ContentType == "multipart/encrypted", strings.HasSuffix(p.ContentType, "pkcs7-mime"):
		return "", fmt.Errorf("%w: it is encrypted, or wrapped in a signature", ErrUnreadable)
	case p.FirstChild != nil:
		return b.childrenText(p)
	case isMultipart && p.Boundary != "" && p.Parent == nil:
		return "", fmt.Errorf("%w: its parts are missing", ErrUnreadable)
	case strings.HasSuffix(p.ContentType, "delivery-status"):
		b.mail.report = clean(string(p.Content[:min(len(p.Content), maxField)]))
	case isText && p.Disposition != "attachment" && (p.FileName == "" || p.Parent == nil):
		return b.leafText(p)
	default:
		if isMail(p) || strings.HasSuffix(p.ContentType, "-headers") {
			b.mail.returned = string(p.Content[:min(len(p.Content), MaxHeader)])
		}
		b.files = append(b.files, p)
	}
	return "", nil
}

// childrenText joins the texts of a part's children. Of alternatives it takes the first that has
// any text, which is the plain one.
func (b *body) childrenText(p *enmime.Part) (string, error) {
	var texts []string
	var failure error
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		text, err := b.text(child)
		if failure = cmp.Or(failure, err); strings.TrimSpace(text) != "" {
			texts = append(texts, strings.Trim(text, "\n"))
		}
	}
	if p.ContentType == "multipart/alternative" && len(texts) > 0 && b.parts <= MaxParts+1 {
		return texts[0], nil
	}
	return strings.Join(texts, "\n\n"), failure
}

func (b *body) leafText(p *enmime.Part) (string, error) {
	content := p.Content
	if slices.ContainsFunc(p.Errors, func(e *enmime.Error) bool {
		return e.Severe || e.Name == enmime.ErrorCharsetConversion && !utf8.Valid(content)
	}) {
		return "", fmt.Errorf("%w: its text is damaged, or in an unknown charset", ErrUnreadable)
	}
	if p.ContentType == "text/html" {
		if b.html += len(content); b.html > MaxHTML {
			return "", fmt.Errorf("%w: it has more than %d MiB of HTML", ErrTooLarge, MaxHTML>>20)
		}
		if p.Charset == "" && !utf8.Valid(content) {
			encoding, _, _ := charset.DetermineEncoding(content, "")
			content, _ = encoding.NewDecoder().Bytes(content) // a decoder replaces what it cannot read
		}
		return b.page.render(clean(string(content))), nil
	}
	if len(content) > MaxText {
		return "", errTooMuchText
	}
	text := clean(string(content))
	if _, params, _, _ := mediatype.Parse(p.Header.Get("Content-Type")); strings.EqualFold(params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
	}
	return text, nil
}
