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

// noHooks forbids the exported variables by which a package under internal/ could pass functions between the runtime
// and Weft's own elements, around the contract that users' elements keep.
func noHooks(m dsl.Matcher) {
	m.Match(`var $name $kind`, `var $name = $kind`).
		Where(m["name"].Text.Matches(`^[A-Z]`) && m["name"].Object.IsGlobal() &&
			m["name"].Type.Underlying().Is(`func($*_) $*_`) && m.File().PkgPath.Matches(`/internal/`)).
		Report(`$name is a hook; give package pipeline a typed method, a Rule field or a trait instead`)
}
