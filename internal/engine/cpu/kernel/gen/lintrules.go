//go:build ruleguard

package main

// The lint rules in scripts/rules load only in a module that requires their package.
import _ "github.com/quasilyte/go-ruleguard/dsl"
