module github.com/weft/weft/cmd/internal/listing/source

go 1.26.0

require (
	github.com/quasilyte/go-ruleguard/dsl v0.3.23
	golang.org/x/tools v0.52.0
)

require (
	golang.org/x/mod v0.42.0 // indirect
	golang.org/x/sync v0.24.0 // indirect
)
