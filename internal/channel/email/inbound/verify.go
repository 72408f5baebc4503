package inbound

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/channel/email/address"
)

// Microsoft365 stands for the authserv-id of Exchange Online, whose Authentication-Results begins
// with the first result and names no server.
//
// The name was never a secret: with any provider, a forged field is harmless only because the
// provider puts its own above it. So this setting is as safe as a name if all mail reaches the
// mailbox through Microsoft's filter, and is unsafe for a mailbox anywhere else.
const Microsoft365 = "microsoft365"

// The reasons for which [Mail.Verify] does not believe a sender.
var (
	ErrAmbiguous = errors.New("the mail's header is malformed, or does not name exactly one sender")
	ErrUnchecked = errors.New("the mail's topmost Authentication-Results is missing, malformed or not from our provider")
	ErrNoPass    = errors.New("the mail did not pass DMARC for the sender's domain")
)

// Verify returns nil if the topmost Authentication-Results is from authservID and has one DMARC
// result, which is a pass for exactly the domain of From. That proves the domain, and not the person.
// With an empty authservID, no mail is verified.
//
// The provider must add that field, with a DMARC result, to every mail. It cannot be known from a
// mail whether it did, and mail from inside the same organization often skips the check.
func (m *Mail) Verify(authservID string) error {
	if m.malformed || !m.plainFrom {
		return ErrAmbiguous
	}
	field := m.header.Get("Authentication-Results")
	clauses, ok := splitClauses(field)
	if !ok || !isFromProvider(clauses, address.Lower(authservID)) {
		return ErrUnchecked
	}
	// Providers copy the sender's text into comments and values, and some do not escape it. Counting
	// in the raw field also finds a real result that such text has hidden in a comment.
	if len(dmarcResult.FindAllString(arcSummary.ReplaceAllString(field, ""), 2)) != 1 {
		return ErrNoPass
	}
	clauses = slices.DeleteFunc(clauses, func(words []string) bool { return !hasMethod(words, "dmarc") })
	if len(clauses) != 1 || !strings.HasSuffix(clauses[0][0], "=pass") || strings.Count(clauses[0][0], "=") != 1 {
		return ErrNoPass
	}
	// The domain must be in ASCII, because programs disagree on which domain a name with "ß" means.
	domains := slices.DeleteFunc(clauses[0], func(word string) bool { return !strings.HasPrefix(word, "header.from=") })
	if !slices.Equal(domains, []string{"header.from=" + address.Domain(m.From)}) {
		return ErrNoPass
	}
	return nil
}

var (
	dmarcResult = regexp.MustCompile(`(?i)(^|[\s;()"])dmarc\s*(/\s*\d+\s*)?=`)
	// arcSummary is the comment in which Gmail repeats what an earlier server found.
	arcSummary = regexp.MustCompile(`\barc=pass \(i=\d+( [a-z]+=[\w.-]+)*\)`)
	plainValue = regexp.MustCompile(`^[\w.-]+$`)
)

func isFromProvider(clauses [][]string, authservID string) bool {
	if authservID == Microsoft365 { // "compauth" shows that the field comes from its filter for incoming mail
		return hasMethod(clauses[0], "spf") && slices.ContainsFunc(clauses, func(words []string) bool { return hasMethod(words, "compauth") })
	}
	return authservID != "" && (slices.Equal(clauses[0], []string{authservID}) || slices.Equal(clauses[0], []string{authservID, "1"}))
}

func hasMethod(words []string, method string) bool {
	return len(words) > 0 && (strings.HasPrefix(words[0], method+"=") || strings.HasPrefix(words[0], method+"/"))
}

// splitClauses splits a field (RFC 8601) at semicolons, and each clause into words in lower case,
// such as "dmarc=pass". Comments are dropped. It reports false if a comment or a string is not closed.
func splitClauses(field string) (clauses [][]string, ok bool) {
	if len(field) > maxField {
		return nil, false
	}
	field = address.Lower(field)
	var words []string
	gap := true
	add := func(text string) {
		if n := len(words); n > 0 && (!gap || text == "=" || strings.HasSuffix(words[n-1], "=")) {
			words[n-1] += text
		} else {
			words = append(words, text)
		}
		gap = false
	}
	for i := 0; i < len(field); i++ {
		switch field[i] {
		case ';':
			clauses, words = append(clauses, words), nil
		case ' ', '\t':
			gap = true
		case ')':
			return nil, false
		case '(', '"':
			end := closing(field, i)
			if end < 0 {
				return nil, false
			}
			switch inner := field[i+1 : end]; {
			case field[i] == '(':
				gap = true
			case plainValue.MatchString(inner):
				add(inner)
			default:
				add(`""`)
			}
			i = end
		default:
			add(field[i : i+1])
		}
	}
	return append(clauses, words), true
}

// closing returns where the comment or quoted string that begins at start ends, or -1.
func closing(s string, start int) int {
	isComment, depth := s[start] == '(', 1
	for i := start + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case isComment && s[i] == '(':
			depth++
		case isComment && s[i] == ')', !isComment && s[i] == '"':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
