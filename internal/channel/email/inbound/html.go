package inbound

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A page turns HTML into text in which quotes have ">", and remembers where images were.
type page struct {
	images map[string]image // by Content-ID
	marked strings.Builder  // the text, with a mark for each image
}

type image struct {
	number     int
	decorative bool // wherever it appears, it is an icon, a link or part of a signature
}

const maxIcon = 64 // pixels

var (
	imageMark  = regexp.MustCompile("\x00([0-9]+)\x00")
	spaces     = regexp.MustCompile(`[ \t\n]+`)
	emptyLines = regexp.MustCompile(`\n{3,}`)
	quoteClass = regexp.MustCompile(`yahoo_quoted|protonmail_quote`)
)

// shownOutside returns the numbers of the images that are left when strip has removed the quotes.
func (p *page) shownOutside(strip func(string) string) map[int]bool {
	shown := map[int]bool{}
	if len(p.images) == 0 {
		return shown
	}
	text := p.marked.String()
	if len(text) <= MaxText {
		text = strip(text)
	}
	for _, match := range imageMark.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1])
		shown[number] = true
	}
	return shown
}

// A scope is what holds inside a div or a blockquote.
type scope struct{ quoted, signature bool }

// A renderer works on tokens, with no tree, so its time is linear however the tags are nested.
type renderer struct {
	*page
	out, line strings.Builder
	scopes    []scope
	hidden    bool   // in a style, a script or a title
	pre       bool   // in a pre element
	link      string // the target of the open link
	linkStart int    // where its text begins in line
}

func (p *page) render(source string) string {
	r := &renderer{page: p, scopes: []scope{{}}}
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			r.text(clean(token.Data)) // an entity can stand for a control character
		case html.StartTagToken, html.SelfClosingTagToken:
			if token.Type == html.SelfClosingTagToken || token.DataAtom == atom.Noscript {
				tokens.NextIsNotRawText()
			}
			r.start(token)
		case html.EndTagToken:
			r.end(token.DataAtom)
		default:
		}
	}
	r.endBlock()
	p.marked.WriteString(r.out.String())
	return emptyLines.ReplaceAllString(imageMark.ReplaceAllString(r.out.String(), ""), "\n\n")
}

func (r *renderer) scope() scope { return r.scopes[len(r.scopes)-1] }

func (r *renderer) text(s string) {
	switch {
	case r.hidden:
	case r.pre:
		for line := range strings.Lines(s) {
			if r.line.WriteString(line); strings.HasSuffix(line, "\n") {
				r.endLine()
			}
		}
	default:
		r.line.WriteString(s)
	}
}

func (r *renderer) endLine() {
	if r.scope().quoted {
		r.out.WriteString("> ")
	}
	r.out.WriteString(strings.TrimSpace(spaces.ReplaceAllString(r.line.String(), " ")) + "\n")
	r.line.Reset()
	r.linkStart = 0
}

func (r *renderer) endBlock() {
	if strings.TrimSpace(r.line.String()) != "" {
		r.endLine()
	}
	r.line.Reset()
	r.linkStart = 0
}

func (r *renderer) start(token html.Token) {
	attr := map[string]string{}
	for _, a := range token.Attr {
		attr[a.Key] = a.Val
	}
	switch token.DataAtom {
	case atom.Style, atom.Script, atom.Title:
		r.hidden = token.Type == html.StartTagToken
	case atom.Br:
		r.endLine()
	case atom.Div, atom.Blockquote:
		r.endBlock()
		s := r.scope()
		s.quoted = s.quoted || isQuote(token.DataAtom, attr)
		s.signature = s.signature || strings.Contains(strings.ToLower(attr["class"]+attr["id"]), "signature")
		r.scopes = append(r.scopes, s)
	case atom.Li:
		r.endBlock()
		r.line.WriteString("- ")
	case atom.P, atom.Tr, atom.Table, atom.Hr, atom.Dt, atom.Dd, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.endBlock()
		r.pre = r.pre || token.DataAtom == atom.Pre
	case atom.Td, atom.Th:
		r.line.WriteByte(' ')
	case atom.S, atom.Strike, atom.Del: // crossed-out words must not read as meant
		r.line.WriteString("~~")
	case atom.A:
		r.link, r.linkStart = oneLine(attr["href"], 2000), r.line.Len()
	case atom.Img:
		r.image(attr)
	default:
	}
}

func (r *renderer) end(tag atom.Atom) {
	switch tag {
	case atom.Style, atom.Script, atom.Title:
		r.hidden = false
	case atom.Div, atom.Blockquote:
		r.endBlock()
		r.scopes = r.scopes[:max(1, len(r.scopes)-1)]
	case atom.P, atom.Table, atom.Ul, atom.Ol, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.endBlock()
		r.endLine()
		r.pre = r.pre && tag != atom.Pre
	case atom.S, atom.Strike, atom.Del:
		r.line.WriteString("~~")
	case atom.A:
		if strings.HasPrefix(r.link, "http") {
			label := strings.TrimSpace(imageMark.ReplaceAllString(r.line.String()[r.linkStart:], ""))
			if label != "" && strings.TrimSuffix(label, "/") != strings.TrimSuffix(r.link, "/") {
				r.line.WriteString(" <" + r.link + ">")
			}
		}
		r.link = ""
	default:
	}
}

// isQuote is false for a plain blockquote, with which editors indent, and for Gmail's outer div,
// which also holds the answers between quotes.
func isQuote(tag atom.Atom, attr map[string]string) bool {
	return attr["type"] == "cite" || attr["name"] == "quote" || quoteClass.MatchString(attr["class"]) ||
		tag == atom.Blockquote && (strings.Contains(attr["class"], "quote") || strings.Contains(attr["style"], "border-left"))
}

func (r *renderer) image(attr map[string]string) {
	id, embedded := strings.CutPrefix(attr["src"], "cid:")
	if !embedded || id == "" {
		return
	}
	if unescaped, err := url.PathUnescape(id); err == nil {
		id = unescaped
	}
	if r.images == nil {
		r.images = map[string]image{}
	}
	img, seen := r.images[id]
	if !seen {
		img = image{number: len(r.images), decorative: true}
	}
	img.decorative = img.decorative && (r.scope().signature || r.link != "" || isSmall(attr["width"]) && isSmall(attr["height"]))
	r.images[id] = img
	fmt.Fprintf(&r.line, "\x00%d\x00", img.number)
}

func isSmall(pixels string) bool {
	n, err := strconv.Atoi(pixels)
	return err == nil && n <= maxIcon
}
