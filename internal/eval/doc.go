// Package eval runs scenarios through an agent's real loop and gates.
// docs/evals.md describes them.
//
// A trial (trial.go) plays one scenario's steps on a store and a clock of its
// own (stage.go), with the scenario's replies for the model (script.go) and the
// backend (backend.go). It then reads the record (observe.go), and compares
// that with what was expected (expect.go).
package eval
