//go:build ruleguard

// Package rules holds the project's own lint rules, which golangci-lint runs through gocritic's ruleguard.
package rules

import "github.com/quasilyte/go-ruleguard/dsl"

// plainHeaders lets the header of an if or a switch declare the value that it tests, and do nothing else.
func plainHeaders(m dsl.Matcher) {
	const message = `this header has a side effect; give it a line of its own`
	m.Match(`$*_ = $*_`, `$_++`, `$_--`, `$_ += $_`, `$_ -= $_`, `$_ *= $_`, `$_ /= $_`, `$_ |= $_`, `$_ <- $_`).
		Where(m["$$"].Node.Parent().Is("IfStmt") || m["$$"].Node.Parent().Is("SwitchStmt") ||
			m["$$"].Node.Parent().Is("TypeSwitchStmt")).
		Report(message)
	m.Match(
		`if $_($*_); $_ { $*_ }`,
		`if $_($*_); $_ { $*_ } else { $*_ }`,
		`if $_($*_); $_ { $*_ } else if $*_ { $*_ }`,
		`switch $_($*_); $_ { $*_ }`,
		`switch $_($*_); { $*_ }`,
	).Report(message)
}
