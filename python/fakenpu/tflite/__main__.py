import gc

from fakenpu.adapter import serve
from fakenpu.tflite.known_faults import KNOWN_FAULTS
from fakenpu.tflite.operators import OPERATORS
from fakenpu.tflite.runtime import VERSION
from fakenpu.tflite.schema import TYPE_CODES
from fakenpu.tflite.session import PARTITIONERS, Session

# Otherwise each full collection would go through all of TensorFlow.
gc.freeze()
traits = {
    "operators": [*OPERATORS, "If", "Loop"],
    "dtypes": list(TYPE_CODES),
    "devices": "fakes",
    "partitioners": PARTITIONERS,
    "cpu_switches": True,
    "step_rules": True,
    "half_devices": True,
    "orders_steps": False,
    "steers_on_cpu": True,
    "has_cpu_gaps": True,
}
serve("tflite", VERSION, Session, Session.run, lambda session: session.steps, traits=traits, known_faults=KNOWN_FAULTS)
