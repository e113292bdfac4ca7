"""from_pytorch.py LIBCEXEC LIBPIPELINES: runs pipelines.c on PyTorch's tensors, streams and graphs, through ctypes.

Exits with 77 where there is no PyTorch or no GPU.
"""

import ctypes
import importlib
import sys
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_void_p
from typing import Any

SKIPPED = 77
ELEMENTS, GAIN = 1 << 14, 2000  # as in pipelines.h
PRODUCER_CYCLES = 200_000_000


class Error(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", c_char * 1020))


class Workspace(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("other", c_void_p),
        ("x", c_void_p),
        ("spare", c_void_p),
        ("host_decides", c_bool),
    )


def load(path: str, signatures: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name, (result, *parameters) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


def require(holds: object, complaint: object) -> None:
    if not holds:
        sys.exit(f"FAILED: {complaint}")


class Bench:
    def __init__(self, torch: Any, cexec_path: str, pipelines_path: str) -> None:
        self.torch = torch
        error = POINTER(Error)
        self.cexec = load(
            cexec_path,
            {
                "cx_scheduler_open": (c_void_p, c_char_p, error),
                "cx_scheduler_from_stream": (c_void_p, c_void_p, c_char_p, error),
                "cx_scheduler_close": (None, c_void_p),
                "cx_connect": (c_void_p, c_void_p, c_void_p, error),
                "cx_start": (c_int, c_void_p),
                "cx_wait": (c_int, c_void_p, error),
                "cx_op_destroy": (None, c_void_p),
            },
        )
        self.pipelines = load(
            pipelines_path,
            {
                "pipeline_name": (c_char_p, c_int),
                "pipeline_refusal": (c_char_p, c_int),
                "pipeline_make": (c_void_p, c_int, POINTER(Workspace)),
            },
        )
        self.input = torch.arange(ELEMENTS, dtype=torch.int64, device="cuda")
        self.x = torch.zeros_like(self.input)
        self.spare = torch.zeros_like(self.input)

    def run_between(self, op: int, producer_cycles: int) -> bool:
        """Starts `op` behind a slow producer and before a consumer, with no wait between them."""
        error = Error()
        self.x.zero_()
        self.torch.cuda.synchronize()
        self.torch.cuda._sleep(producer_cycles)
        self.x.copy_(self.input)
        require(self.cexec.cx_start(op) == 0, "cx_start failed")
        gains = self.x - self.input
        right = bool((gains == GAIN).all())
        require(self.cexec.cx_wait(op, error) == 0, error.message)
        return right

    def is_ordered(self, k: int, scheduler: int, other: int) -> bool:
        error = Error()
        space = Workspace(scheduler, other, self.x.data_ptr(), self.spare.data_ptr())
        op = self.cexec.cx_connect(self.pipelines.pipeline_make(k, space), None, error)
        require(op, error.message)
        self.run_between(op, 1)  # loading a kernel may wait for the whole GPU
        right = self.run_between(op, PRODUCER_CYCLES)
        self.cexec.cx_op_destroy(op)
        return right

    def check_current_stream(self) -> None:
        error = Error()
        handle = self.torch.cuda.current_stream().cuda_stream
        scheduler = self.cexec.cx_scheduler_from_stream(handle, None, error)
        require(scheduler, error.message)
        other = self.cexec.cx_scheduler_open(b"cuda", error)
        require(other, error.message)
        k = 0
        while name := self.pipelines.pipeline_name(k):
            require(self.is_ordered(k, scheduler, other), f"{name} on {handle:#x}")
            k += 1
        require(not self.is_ordered(0, other, other), "a missing order goes unnoticed")
        self.cexec.cx_scheduler_close(other)
        self.cexec.cx_scheduler_close(scheduler)
        print(f"{k} pipelines kept their place on stream {handle:#x}")

    def check_graph(self, k: int, stream: Any, space: Workspace) -> None:
        """Captures a pipeline between two of PyTorch's own kernels, and replays that on new inputs."""
        error, name = Error(), self.pipelines.pipeline_name(k)
        op = self.cexec.cx_connect(self.pipelines.pipeline_make(k, space), None, error)
        require(op, error.message)
        source = self.input.clone()
        self.x.zero_()
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=stream):
            self.x.copy_(source)
            require(self.cexec.cx_start(op) == 0, "cx_start failed")
            status = self.cexec.cx_wait(op, error)
            gains = self.x - source
        refusal = self.pipelines.pipeline_refusal(k)
        require(refusal in error.message if refusal else status == 0, error.message)
        require(not self.x.any(), f"{name} ran during the capture")
        for _ in range(3):
            source += 7
            graph.replay()
            require((gains == (0 if refusal else GAIN)).all(), f"{name} in a graph")
        del graph
        self.cexec.cx_op_destroy(op)

    def check_graphs(self, spec: bytes) -> None:
        error, stream = Error(), self.torch.cuda.Stream()
        scheduler = self.cexec.cx_scheduler_from_stream(stream.cuda_stream, spec, error)
        require(scheduler, error.message)
        other = self.cexec.cx_scheduler_open(b"cuda", error)
        require(other, error.message)
        space = Workspace(scheduler, other, self.x.data_ptr(), self.spare.data_ptr())
        k = 0
        while self.pipelines.pipeline_name(k):
            self.check_graph(k, stream, space)
            k += 1
        self.cexec.cx_scheduler_close(other)
        self.cexec.cx_scheduler_close(scheduler)
        print(f"{k} pipelines joined a graph or were refused, on {spec.decode()}")


def main() -> int:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        print("skipped: there is no PyTorch")
        return SKIPPED
    if not torch.cuda.is_available():
        print("skipped: PyTorch finds no GPU")
        return SKIPPED
    bench = Bench(torch, *sys.argv[1:])
    bench.check_current_stream()
    with torch.cuda.stream(torch.cuda.Stream()):
        bench.check_current_stream()
    for spec in (b"cuda", b"cuda,mode=graph"):
        bench.check_graphs(spec)
    return 0


if __name__ == "__main__":
    sys.exit(main())
