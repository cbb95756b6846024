package tflite

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// The inputs of an LSTM. Weights and biases come in fours: for the input, forget, cell and output gates.
const (
	lstmWeights     = 1
	lstmRecurrent   = 5
	lstmPeepholes   = 9
	lstmBiases      = 12
	lstmProjection  = 16
	lstmOutputState = 18
	lstmCellState   = 19
	lstmLayerNorms  = 20
)

// longestSequence bounds the steps of an LSTM, each of which becomes nodes of its own.
const longestSequence = 4096

// sequenceLSTM is the layer as Keras exports it. Every run starts from a state of zeros.
func sequenceLSTM(c call) *graph.Node {
	const activation, cellClip, timeMajor, diagonal = 0, 1, 3, 5
	if c.Has(lstmOutputState) || c.Has(lstmCellState) {
		return c.Failf("its states must be variables")
	}
	couplesGates := !c.Has(lstmWeights)
	hasExtras := c.Has(lstmPeepholes+1) || c.Has(lstmProjection) || c.Has(lstmLayerNorms+1)
	if couplesGates || hasExtras || c.options.flag(diagonal) {
		return c.Failf(
			"coupled gates, peepholes, projections, layer normalisation and diagonal weights are not supported")
	}
	x, time := c.Arg(0), 1
	if c.options.flag(timeMajor) {
		time = 0
	}
	if x.Rank() != 3 || x.Size(time) > longestSequence {
		return c.Failf("%v is not a batch of sequences of at most %d steps", x.Type, longestSequence)
	}
	joined := func(first int) *graph.Node {
		return graph.Concat(0, c.Arg(first), c.Arg(first+1), c.Arg(first+2), c.Arg(first+3))
	}
	fromInput := x.MatMul(joined(lstmWeights).Transpose(1, 0)).Add(joined(lstmBiases))
	recurrent := joined(lstmRecurrent).Transpose(1, 0)
	size := recurrent.Size(0)
	output := x.Like(0).Broadcast(x.Size(1-time), size)
	cell, outputs := output, make([]*graph.Node, x.Size(time))
	for step := range outputs {
		sums := fromInput.Slice(time, step, 1, 1).Squeeze(time)
		if step > 0 {
			sums = sums.Add(output.MatMul(recurrent))
		}
		gates := sums.Split(1, size, size, size, size)
		fresh := gates[0].Unary(op.Sigmoid).Mul(c.activate(gates[2], c.options.enum(activation)))
		cell = gates[1].Unary(op.Sigmoid).Mul(cell).Add(fresh)
		if limit := c.options.float(cellClip); limit > 0 {
			cell = cell.Clamp(-limit, limit)
		}
		output = gates[3].Unary(op.Sigmoid).Mul(c.activate(cell, c.options.enum(activation)))
		outputs[step] = output
	}
	return graph.Stack(time, outputs...)
}
