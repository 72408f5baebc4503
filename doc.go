// Package okaygate runs a Claude support agent that can act on customer
// accounts without being trusted to. The model proposes, code authorizes,
// people approve, and the record says what happened.
//
// Make each function a [Tool] with [NewTool], behind a [Read] or a [Write]
// gate. [Open] an [Agent] on the tools, a model from package claude and a store
// from package sqlite or postgres. Customers then [Agent.Send] it messages, and they and
// your staff [Agent.Decide] the actions that wait for them. Package server
// serves an agent over HTTP, and package claudetest stands in for the model in tests.
//
// An Agent keeps five promises:
//
//  1. Nothing runs outside its gate. An error or a time-out never means yes.
//  2. What runs is what was approved: the stored arguments, with no model call
//     in between.
//  3. A write is never knowingly run twice. Where its outcome can't be known,
//     a person is asked.
//  4. Nothing acknowledged is lost. An approval can wait for days, across
//     restarts, while the customer keeps chatting.
//  5. Status comes from the record, never from the model's prose.
package okaygate
