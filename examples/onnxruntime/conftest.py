"""A model and images, in place of your own. The fixture `fake_npu` comes with fakenpu: see docs/pytest.md."""

import numpy as np
import onnx
import pytest


@pytest.fixture
def export(tmp_path):
    """Saves a small classifier, with a batch size that is a number or a name."""

    def save(batch=1):
        model = onnx.parser.parse_model(f"""
            <ir_version: 10, opset_import: ["" : 17]>
            classifier (float[{batch},3,8,8] image) => (float[{batch},4] scores) {{
                features = Conv(image, weights)
                active = Relu(features)
                pooled = GlobalAveragePool(active)
                scores = Flatten(pooled)
            }}""")
        weights = np.random.default_rng(0).standard_normal((4, 3, 3, 3), np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
        onnx.save(model, tmp_path / "classifier.onnx")
        return tmp_path / "classifier.onnx"

    return save


@pytest.fixture
def images():
    return np.random.default_rng(1).standard_normal((4, 3, 8, 8), np.float32)
