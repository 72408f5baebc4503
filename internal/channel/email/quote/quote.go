// Package quote sets aside the quoted history in the text of a mail. In doubt it keeps a line: a
// quote that stays costs a few tokens, but a lost word can change what a customer asked for.
package quote

import (
	"regexp"
	"slices"
	"strings"
)

// A role is what a line is in a mail.
type role int

const (
	own     role = iota // written or forwarded by the sender
	heading             // a mail program's introduction to a quote
	quoted
)

// Strip returns the text without its quoted history. Signatures and forwarded mail stay. So do the
// quoted questions in a reply that answers several, one by one. Lines must end in "\n".
//
// Some mail programs do not mark quoted lines, and some people type inside a quote. The text alone
// does not always show that. So pass the conversation's earlier messages, from both sides, where
// they are known: a quoted line is then set aside only if one of them contains it. Without them,
// the whole text is returned if nothing else would be left.
func Strip(text string, earlier ...string) string {
	lines := strings.Split(text, "\n")
	roles := assignRoles(lines, len(earlier) > 0)
	if len(earlier) > 0 {
		keepUnknown(lines, roles, earlier)
	}
	keepQuestions(lines, roles)

	var kept strings.Builder
	for i, line := range lines {
		if roles[i] == own {
			kept.WriteString(strings.TrimRight(line, " \t"))
		}
		kept.WriteByte('\n')
	}
	result := strings.TrimSpace(blankLines.ReplaceAllString(kept.String(), "\n\n"))
	if result == "" && len(earlier) == 0 {
		return strings.TrimSpace(text)
	}
	return result
}

var blankLines = regexp.MustCompile(`\n{3,}`)

// assignRoles finds the quotes. If checked is true, the caller compares each quoted line with the
// earlier messages, so weaker signs are enough.
func assignRoles(lines []string, checked bool) []role {
	roles := make([]role, len(lines))
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = unmark(line)
	}
	introduced := false // without an introduction, ">" may be the sender's own bullet, or "more than"
	unmarked := false   // the rest of the text is history that has no ">"
	for i := 0; i < len(lines); i++ {
		if bare[i] == "" && !isMarked(lines[i]) {
			continue
		}
		if !unmarked && (!introduced || !isMarked(lines[i])) && forwardLine.MatchString(bare[i]) {
			break
		}
		n, certain := headingAt(bare[i:])
		next := i + n
		for n > 0 && next < len(lines) && strings.TrimSpace(lines[next]) == "" {
			next++
		}
		marked := isMarked(lines[i]) || next < len(lines) && isMarked(lines[next])
		switch {
		case n > 0 && marked:
			introduced = true
		case n > 0 && (unmarked || checked || certain && mayEndAt(lines[:i])):
			unmarked = true
		case n > 0 && certain:
			return roles
		case unmarked, isMarked(lines[i]) && (introduced || checked):
			roles[i] = quoted
			continue
		case endsWithWrote(bare[i]): // it stays, but says that a quote follows
			if isMarked(firstText(lines[i+1:])) {
				introduced = true
			} else {
				unmarked = checked
			}
			continue
		default:
			continue
		}
		for j := i; j < i+n; j++ {
			roles[j] = heading
		}
		for j := i - 1; j >= 0 && roles[j] == own && (bare[j] == "" || ruleLine.MatchString(bare[j])); j-- {
			roles[j] = heading
		}
		i += n - 1
	}
	return roles
}

// mayEndAt reports whether the lines above an unmarked quote can be all that the sender wrote.
func mayEndAt(above []string) bool {
	hasWords := slices.ContainsFunc(above, func(line string) bool {
		line = unmark(line)
		return line != "" && !ruleLine.MatchString(line) && !fillerLine.MatchString(line)
	})
	return hasWords && !pointsBelow.MatchString(strings.Join(above, " "))
}

// keepQuestions keeps each quoted question that has an answer under it, if there are several.
// Otherwise nobody could tell what "yes" and "no" refer to.
func keepQuestions(lines []string, roles []role) {
	var questions []int
	last := -1
	for i, line := range lines {
		bare := unmark(line)
		switch {
		case bare == "":
		case roles[i] == quoted && (strings.HasSuffix(bare, "?") || strings.HasSuffix(bare, "？")):
			last = i
		case roles[i] == own && last >= 0:
			questions = append(questions, last)
			fallthrough
		default:
			last = -1
		}
	}
	if len(questions) < 2 {
		return
	}
	const maxLines = 3 // of one question
	for _, end := range questions {
		for i := end; i >= 0 && i > end-maxLines && roles[i] == quoted && unmark(lines[i]) != ""; i-- {
			roles[i] = own
		}
	}
}

func isMarked(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), ">") }

// unmark removes the quote marks and the space around a line.
func unmark(line string) string { return strings.TrimSpace(strings.TrimLeft(line, "> \t")) }

// firstText returns the first line that is not blank.
func firstText(lines []string) string {
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			return line
		}
	}
	return ""
}
