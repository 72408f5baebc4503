package claude_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/okaygate/okaygate/claude"
)

// BenchmarkDecode times one request, from the call to the whole text, through
// this client and through the SDK's typed stream and accumulator. Both read the
// same bytes from memory.
func BenchmarkDecode(b *testing.B) {
	const word, otherEvents = "parcel.", 5
	for _, deltas := range []int{1_000, 10_000, 100_000} {
		want := strings.Repeat(word, deltas)
		api := replay(http.StatusOK, []byte(
			sse("message_start", `,"message":{"role":"assistant","model":"m","content":[],"usage":{"input_tokens":7}}`)+
				sse("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)+
				strings.Repeat(sse("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"`+word+`"}`), deltas)+
				sse("content_block_stop", `,"index":0`)+
				sse("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9}`)+
				sse("message_stop", "")))

		measure := func(name string, text func(*testing.B) string) {
			b.Run(fmt.Sprintf("deltas=%d/by=%s", deltas, name), func(b *testing.B) {
				for b.Loop() {
					if got := text(b); got != want {
						b.Fatalf("got %d bytes of text that differ from the %d sent", len(got), len(want))
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*(deltas+otherEvents)), "ns/event")
			})
		}

		ours := connect(api, claude.Config{})
		measure("okaygate", func(b *testing.B) string { return newChat(ours).mustAsk(b).Text })

		sdk := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithAPIKey("dummy"),
			option.WithBaseURL(loopback), option.WithHTTPClient(&http.Client{Transport: api}))
		measure("sdk", func(b *testing.B) string {
			events := sdk.Messages.NewStreaming(b.Context(), anthropic.MessageNewParams{Model: "m"})
			defer func() { _ = events.Close() }()
			var message anthropic.Message
			for events.Next() {
				if err := message.Accumulate(events.Current()); err != nil {
					b.Fatal(err)
				}
			}
			if err := events.Err(); err != nil {
				b.Fatal(err)
			}
			return message.Content[0].Text
		})
	}
}
