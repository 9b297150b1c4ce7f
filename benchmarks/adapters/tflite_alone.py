"""For rate.py: TFLite's interpreter with no delegate, on models that were converted beforehand."""

import contextlib
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from fakenpu.adapter import Request, Skip, Tensor
from fakenpu.tflite import runtime
from fakenpu.tflite.convert import Conversion
from fakenpu.tflite.known_faults import KNOWN_FAULTS
from fakenpu.tflite.schema import to_file


def converted(requests: list[Request]) -> list[Any]:
    """With every workaround, since a crash would end the measurement."""
    cases = []
    for request in requests:
        with contextlib.suppress(Skip):
            model = Conversion(replace(request, avoid=[str(fault["id"]) for fault in KNOWN_FAULTS]))
            cases.append(SimpleNamespace(file=to_file(model.subgraphs), graph=request.graph, runs=request.runs))
    return cases


def prepare(case: Any) -> Any:
    return case.graph, runtime.Interpreter(
        model_content=case.file, experimental_op_resolver_type=runtime.WITHOUT_XNNPACK
    )


def run(session: Any, inputs: dict[str, Tensor]) -> None:
    graph, interpreter = session
    arrays = [(graph.initializers | inputs)[name].numpy() for name in graph.inputs]
    for index, array in enumerate(arrays):
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in enumerate(arrays):
        interpreter.set_tensor(index, array)
    interpreter.invoke()
