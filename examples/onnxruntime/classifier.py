"""In place of your application. It is written for Qualcomm's NPU, and knows nothing of fakenpu."""

from pathlib import Path

import numpy as np
import onnxruntime as ort

QNN = ("QNNExecutionProvider", {"backend_path": "libQnnHtp.so", "htp_performance_mode": "burst"})


class Classifier:
    def __init__(self, model: Path) -> None:
        providers = [QNN] if "QNNExecutionProvider" in ort.get_available_providers() else []
        self.session = ort.InferenceSession(model, providers=[*providers, "CPUExecutionProvider"])

    def classify(self, image: np.ndarray) -> int:
        (scores,) = self.session.run(None, {"image": image[np.newaxis]})
        return int(scores.argmax())
