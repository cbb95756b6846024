package cuda_test

import (
	"fmt"

	"github.com/weft/weft/infer"
	_ "github.com/weft/weft/infer/cuda"
	"github.com/weft/weft/infer/tensor"
)

func Example() {
	square := infer.Compile(func(x ...tensor.Tensor) ([]tensor.Tensor, error) {
		return []tensor.Tensor{tensor.Square(x[0])}, nil
	}, infer.Device("cuda,cpu"))
	fmt.Println(square.Run(tensor.FromSlice([]float32{1, 2, 3})))
}
