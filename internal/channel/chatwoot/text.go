package chatwoot

import (
	"regexp"
	"strings"
)

// Chatwoot runs each outgoing message as a Liquid template, which can read the contact's and the
// account's data. It then notifies whoever a note mentions, and shows the result as Markdown.

const (
	joiner = "\u2060" // is invisible, and takes no room

	// maxPartChars leaves room for escapes within Chatwoot's limit of 150,000 characters.
	maxPartChars = 50_000
)

var (
	// A backtick counts because Chatwoot puts a tag in front of it.
	liquidStart = regexp.MustCompile("\\{+[{%`]")

	// An image would be fetched as soon as it is shown, so it becomes a link.
	imagesAndMentions = strings.NewReplacer("![", "!"+joiner+"[", "mention://", "mention:"+joiner+"//")

	inlineMarkup = regexp.MustCompile("[\\\\`*\\[<~|]|&#?\\w+;|\\b_+|_+\\b")
	blockMarkup  = regexp.MustCompile(`(?m)^[ \t]*(?:[-+#>=]|\d+[.)](?:\s|$))`)
)

// fromMarkdown returns the content that shows the model's Markdown, and does nothing else.
func fromMarkdown(text string) string {
	return imagesAndMentions.Replace(liquidStart.ReplaceAllStringFunc(text, func(run string) string {
		return strings.Join(strings.Split(run, ""), joiner)
	}))
}

// fromText returns the content that shows text as it is.
func fromText(text string) string {
	text = inlineMarkup.ReplaceAllStringFunc(text, func(markup string) string {
		return `\` + markup[:1] + strings.ReplaceAll(markup[1:], "_", `\_`)
	})
	return fromMarkdown(blockMarkup.ReplaceAllStringFunc(text, func(start string) string {
		at := strings.IndexAny(start, "-+#>=.)")
		return start[:at] + `\` + start[at:]
	}))
}

// split cuts text into parts that each fit in a message. It leaves out those that are blank.
func split(text string) (parts []string) {
	for rest := []rune(text); len(rest) > 0; {
		n := min(len(rest), maxPartChars)
		if part := string(rest[:n]); strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
		rest = rest[n:]
	}
	return parts
}
