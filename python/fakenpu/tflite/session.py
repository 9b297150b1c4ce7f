"""One scenario on one interpreter, with a delegate for each device."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from fakenpu import tflite_delegate_path
from fakenpu.adapter import Failure, Request, Skip, Step, Tensor, Value
from fakenpu.tflite import runtime
from fakenpu.tflite.convert import Conversion
from fakenpu.tflite.devices import delegate_profile, entries_of, obstacle_to_half_precision
from fakenpu.tflite.schema import placeholder_shape, to_file
from fakenpu.tflite.trace import Trace

PARTITIONERS = ["dynamic", "static", "mixed", "unclustered"]

_scopes = itertools.count()


def _error_of(call: Callable[[], Any]) -> str | None:
    """Only the text, since an exception would keep the interpreter and its delegates alive."""
    try:
        call()
    except (RuntimeError, ValueError) as error:
        return str(error).strip()
    return None


def _refuses_static(error: str) -> bool:
    """Whether it says that a static delegate has met a dynamic tensor. Mostly that has no message."""
    return not error or "Cannot allow dynamic tensors" in error


def _failure(status: str, message: str) -> Failure:
    if ours := re.search(r"fakenpu: (\w+): ", message):
        return Failure(ours[1], message)
    return Failure(status, message, re.sub(r'"[^"]*"|\S*/|-?\d+', "", message.partition("\n")[0])[:100])


def _check_input(name: str, value: Value, tensor: Tensor | None) -> None:
    """The conversion has built in the sizes that the model and its bounds fix."""

    def fits(sizes: list[Any] | None) -> bool:
        assert tensor is not None
        if sizes is None or len(sizes) != len(tensor.shape):
            return sizes is None
        return all(size == fixed for size, fixed in zip(tensor.shape, sizes, strict=True) if isinstance(fixed, int))

    if tensor is None or tensor.dtype != value.dtype or not fits(value.declared_shape):
        raise Failure("invalid_input", f'the input "{name}" is missing, or contradicts the model')
    if not fits(value.shape):
        raise Failure("out_of_bounds", f'the input "{name}" is {list(tensor.shape)}, outside the bounds')


class Session:
    def __init__(self, request: Request) -> None:
        self._interpreter: Any = None
        self._trace: Trace | None = None
        self._request = request
        self._reported = ""
        self._model = Conversion(request)
        self._file = to_file(self._model.subgraphs)
        main = self._model.subgraphs[0]
        indices = main.tensor_indices()
        self._outputs = [indices[output] for output in main.outputs]
        self._shapes = [placeholder_shape(x) for x in main.inputs]

        static = self._static_devices()
        error = self._load(static)
        if static and error is not None and self._rules_out_static(error):
            error = self._load(set())
        if error is not None:
            self._release()
            raise _failure("compile_failed", error)
        assert self._trace is not None
        self._trace.flush()
        self.steps: list[Step] = self._trace.steps(self._model.subgraphs)
        # TFLite has no such switch. Applications look whether the graph is fully delegated.
        left = next((step for step in self.steps if step.device == "cpu"), None)
        if left is not None and not request.options["host_cpu"]:
            message = f'no device takes node "{left.nodes[0]}" ({left.ops[0]}), and the host CPU is off'
            self._release()
            raise Failure("unsupported", message)

    def _static_devices(self) -> set[str]:
        profiles = {device.name: entries_of(device) for device in self._request.devices}
        # With these, asking again could give other steps, and the properties know only one plan for a session.
        if any(entries.keys() & {"faults", "max_dim", "empty_tensors"} for entries in profiles.values()):
            return set()
        return set({"static": list(profiles), "mixed": list(profiles)[::2]}.get(self._request.partitioner, []))

    def _load(self, static: set[str]) -> str | None:
        request, operators = self._request, self._model.operators()
        trace = self._trace = Trace(operators, request.trace, repeats=bool(static))
        shared = {"trace": trace.path}
        if any("faults" in entries_of(device) for device in request.devices):
            shared["fault_scope"] = str(next(_scopes))
        profiles = [delegate_profile(one, request.graph, operators, one.name in static) for one in request.devices]

        def load() -> None:
            self._interpreter = self._interpreter_with(
                [runtime.load_delegate(tflite_delegate_path(), {"profile": text, **shared}) for text in profiles]
            )

        return _error_of(load)

    def _interpreter_with(self, delegates: list[Any]) -> Any:
        return runtime.Interpreter(
            model_content=self._file,
            experimental_delegates=delegates,
            experimental_op_resolver_type=runtime.WITHOUT_XNNPACK,
            experimental_disable_delegate_clustering=self._request.partitioner == "unclustered",
        )

    def _rules_out_static(self, error: str) -> bool:
        """A static delegate needs a graph without dynamic tensors that can be prepared with the sizes of its file."""
        return _refuses_static(error) or _error_of(lambda: self._interpreter_with([]).allocate_tensors()) is not None

    def __del__(self) -> None:
        self._release()

    def _release(self) -> None:
        """The log must show that the delegates are gone."""
        self._interpreter = None
        if self._trace is not None:
            self._trace.flush()
        self._trace = None

    def run(self, inputs: dict[str, Tensor]) -> list[Any]:
        graph, outputs = self._request.graph, []
        for device in self._request.devices:
            if obstacle := obstacle_to_half_precision(device, graph, self._model.operators()):
                raise Skip(obstacle)
        fed = graph.initializers | inputs
        for name in graph.inputs:
            _check_input(name, self._request.values[name], fed.get(name))
        error = self._new_error_of(lambda: outputs.extend(self._invoke([fed[name] for name in graph.inputs])))
        assert self._trace is not None
        self._trace.flush()
        if error is not None:
            raise _failure("device_failed", error)
        return outputs

    def _new_error_of(self, call: Callable[[], Any]) -> str | None:
        """An interpreter's message starts with all those that it has given before."""
        error = _error_of(call)
        if error is None or not error.startswith(self._reported):
            return error
        new, self._reported = error.removeprefix(self._reported).strip(), error
        return new

    def _invoke(self, inputs: list[Tensor]) -> list[Any]:
        interpreter = self._interpreter
        for index, tensor in enumerate(inputs):
            if tensor.shape != self._shapes[index]:
                interpreter.resize_tensor_input(index, tensor.shape)
                self._shapes[index] = tensor.shape
        # New sizes may make a tensor dynamic. Then TFLite drops its static delegates, and says so with an error.
        try:
            interpreter.allocate_tensors()
        except RuntimeError as error:
            if not _refuses_static(str(error).strip().removeprefix(self._reported)):
                raise
            self._reported = str(error).strip()
            interpreter.allocate_tensors()
        for index, tensor in enumerate(inputs):
            interpreter.set_tensor(index, tensor.numpy())
        interpreter.invoke()
        return [self._output(position) for position in range(len(self._outputs))]

    def _output(self, position: int) -> Any:
        try:
            return self._interpreter.get_tensor(self._outputs[position])
        except ValueError:
            # It refuses some empty tensors.
            details = self._interpreter.get_output_details()[position]
            if 0 not in details["shape"]:
                raise
            return np.empty(details["shape"], details["dtype"])
