package onnx

// CarriesCounts is for the test that runs each of those operators.
var CarriesCounts = carriesCounts
