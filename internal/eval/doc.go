// Package eval runs scenarios through an agent's real loop and gates.
// docs/evals.md describes them.
package eval
