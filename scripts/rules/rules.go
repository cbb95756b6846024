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

// noHooks keeps the runtime and the elements from setting another package's variables. That is how a function would
// pass between them around the contract that users' elements keep.
func noHooks(m dsl.Matcher) {
	m.Match(`$pkg.$name = $_`, `$pkg.$name, $*_ = $*_`).
		Where(m["pkg"].Object.Is("PkgName") && m.File().PkgPath.Matches(`/(pipeline|elements)(/|$)`) &&
			!m.File().Name.Matches(`_test\.go$`)).
		Report(`$pkg.$name is a hook; give package pipeline a typed method, a Rule field or a trait instead`)
}
