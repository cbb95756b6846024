// Head teaches a frozen model new classes: it trains one linear layer on the model's output, saves it, and offers it to
// launch lines as the element "head". Each photo's class is the name of its folder.
//
//	go run ./examples/head train backbone.onnx 'photos/*/*.jpg' pets
//	go run ./examples/head launch 'filesrc location=new.jpg ! decodebin ! preprocess ! infer model=backbone.onnx
//		! head location=pets ! jsonsink'
//
// The model's card need only describe its input. A classifier serves, and better one exported without its last layer.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/pipeline"
)

func main() {
	if err := run(context.Background(), os.Args[1:]...); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args ...string) error {
	switch {
	case len(args) == 4 && args[0] == "train":
		return train(ctx, args[1], args[2], args[3])
	case len(args) == 2 && args[0] == "launch":
		p, err := pipeline.Parse(args[1])
		if err != nil {
			return err
		}
		return p.Run(ctx)
	}
	return errors.New("usage: head train MODEL PHOTOS FOLDER, or head launch LINE")
}
