package chat

import (
	"embed"
	"encoding/json"
	"fmt"
)

var (
	//go:embed widget/*.js
	widgetParts embed.FS
	//go:embed widget/styles.css
	widgetStyles string
)

// widget returns a function that writes widget.js in one language. Its parts share one scope, because a
// site loads it as a single classic script.
func widget(s settings) func(wording) ([]byte, error) {
	return func(w wording) ([]byte, error) {
		own := s
		own.wording = w
		values, err := json.Marshal([]any{own, widgetStyles})
		if err != nil {
			return nil, err
		}
		script := fmt.Appendf(nil, "(() => {\n\"use strict\";\nconst [settings, styles] = %s;\n", values)
		for _, name := range []string{"token.js", "dot.js", "main.js"} {
			part, err := widgetParts.ReadFile("widget/" + name)
			if err != nil {
				return nil, err
			}
			script = fmt.Appendf(script, "\n%s", part)
		}
		return append(script, "})();\n"...), nil
	}
}
