package onnx

import "github.com/weft/weft/internal/engine/wire"

// A decoder reads the messages of one file.
type decoder struct {
	wire.Decoder
	external *externalData // nil where there is no folder to read from

	functions map[string]wire.Field // the model's own, by functionKey
	expanded  struct{ nodes, bytes int }
}

func newDecoder() *decoder { return &decoder{Decoder: wire.Decoder{Expected: "an ONNX file"}} }
