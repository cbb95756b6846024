#!/usr/bin/env python3
"""Times Weft's GPU devices beside PyTorch on the same card, and compares their results.

    bench/gpu.py --pipe-model bin/pipe-model resnet18 mobilenet_v2

Each name is a torchvision classifier, which gets random weights and is exported to ONNX. Both sides compute one 224x224
image in float32, with TF32 off and batch normalisation folded into the convolutions. A timed run starts and ends in
ordinary host memory. An error is |result - reference| / |reference|, where the reference is PyTorch's in float64.

It needs torch with CUDA, torchvision, onnx and numpy.
"""

import argparse
import copy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy
import torch
import torchvision
from torch.fx.experimental.optimization import fuse

SHAPE = (1, 3, 224, 224)
WARM_UP_RUNS = 20

Inference = Callable[[], torch.Tensor]


def make_network(name: str) -> torch.nn.Module:
    """Returns a network whose normalisation has seen some images, without which its values would fade or explode."""
    network = torchvision.models.get_model(name, weights=None)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
    network.train()(torch.rand(8, *SHAPE[1:]))
    return fuse(network.eval())


def eager(network: torch.nn.Module, image: torch.Tensor) -> Inference:
    return lambda: network(image.cuda()).cpu()


def replayed(network: torch.nn.Module, image: torch.Tensor) -> Inference:
    """Returns the inference as a CUDA graph. The network must have run before, so that cuDNN has chosen its kernels."""
    uploaded = image.cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = network(uploaded)

    def infer() -> torch.Tensor:
        uploaded.copy_(image, non_blocking=True)
        graph.replay()
        return result.cpu()

    return infer


def time_pytorch(infer: Inference, runs: int) -> tuple[float, torch.Tensor]:
    """Returns the median time in milliseconds, and the result."""
    times = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.perf_counter()
        infer()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[WARM_UP_RUNS:]), infer()


def time_weft(pipe_model: str, device: str, folder: Path, runs: int) -> tuple[float, torch.Tensor]:
    """Returns the median time in milliseconds, and the result."""
    common = ["--device", device, str(folder / "model.onnx"), str(folder)]
    subprocess.check_output([pipe_model, "run", *common, str(folder)])
    table = subprocess.check_output([pipe_model, "bench", *common, "--runs", str(runs)], text=True)
    _runs, _threads, _mean, median, *_ = table.splitlines()[-1].split()
    return float(median), torch.from_numpy(numpy.load(folder / "output_0.npy"))


def compare(name: str, folder: Path, options: argparse.Namespace) -> None:
    network = make_network(name)
    image = torch.rand(SHAPE)
    folder.mkdir(parents=True, exist_ok=True)
    numpy.save(folder / "input_0.npy", image.numpy())
    torch.onnx.export(network, (image,), str(folder / "model.onnx"), dynamo=False)
    reference = copy.deepcopy(network).double()(image.double())

    def report(engine: str, milliseconds: float, result: torch.Tensor) -> None:
        error = (result.double() - reference).norm() / reference.norm()
        print(f"{name:20}{engine:24}{milliseconds:10.3f}{error:10.1e}", flush=True)

    network.cuda()
    report("PyTorch", *time_pytorch(eager(network, image), options.runs))
    report("PyTorch, CUDA graph", *time_pytorch(replayed(network, image), options.runs))
    for device in options.devices.split():
        report("Weft, " + device, *time_weft(options.pipe_model, device, folder, options.runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("networks", nargs="+")
    parser.add_argument("--pipe-model", default="pipe-model", help="the command's path")
    parser.add_argument("--devices", default="cuda opencl", help="Weft's devices, with spaces between them")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--keep", help="a folder in which to leave the models and their tensors")
    options = parser.parse_args()

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}")
    print(f"{'network':20}{'engine':24}{'median ms':>10}{'error':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.networks:
            compare(name, Path(options.keep or scratch, name), options)


if __name__ == "__main__":
    main()
