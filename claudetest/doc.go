// Package claudetest is a strict, scripted stand-in for the Anthropic Messages
// API.
//
// Its replies are the ones that you script. They say nothing about what a real
// model would answer, and its token counts are guesses from sizes. What a test
// can learn from it is how your code handles a given reply, and whether your
// requests are well formed.
//
// An [API] works in memory, as a client's transport, or over a socket:
//
//	api := claudetest.New(
//		claudetest.Use("get_order", `{"order_id":"ord_1"}`),
//		claudetest.Say("Your order has shipped."),
//	)
//	client := &http.Client{Transport: api}
//	server := httptest.NewServer(api)
//
// Any key will do, in an Authorization or X-Api-Key header, and so will any
// model name. A [Reply] can also be an error, or a stream that is garbled,
// stalled or cut.
//
// # Refusals
//
// These get a 400, in the real API's format and close to its words:
//
//   - a call without its result at the start of the next turn, a result
//     without its call, or one id on two calls of a turn
//   - an empty message, text block or error result, or input that is not an object
//   - a change to a [Thinking] block, or to the conversation before it
//   - a bad or repeated tool name, or a schema whose root is not an object
//   - strict tools that use unsupported keywords or exceed the limits
//   - more than four cache_control marks, or a prompt of over 4 MB, which is
//     about a million tokens
//   - what current models no longer take: temperature, top_p, top_k, a forced
//     tool_choice, and a request that ends on the assistant's words
//
// The rules come from Anthropic's documentation and from recorded traffic.
// The real API has more, so a request accepted here can still fail there.
package claudetest
