"""Fails when a change to the model sends part of it to the CPU."""

import numpy as np
import onnxruntime as ort


def placement(model, npu, provider_options):
    """The session, and the provider of each node."""
    options = ort.SessionOptions()
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices(npu, provider_options)
    session = ort.InferenceSession(model, options, enable_fallback=0)
    parts = session.get_provider_graph_assignment_info()
    return session, {node.name: part.ep_name for part in parts for node in part.get_nodes()}


def test_the_model_stays_on_the_npu(model, npu):
    session, providers = placement(model, npu, {"profile": "nnapi", "bounds": "image[1,3,8,8]"})
    assert providers == dict.fromkeys(["conv", "relu", "pool", "flatten"], "FakeNPU")

    inputs = {"image": np.ones((1, 3, 8, 8), np.float32)}
    on_cpu = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
    np.testing.assert_allclose(session.run(None, inputs), on_cpu.run(None, inputs), rtol=1e-4, atol=1e-5)


def test_a_dynamic_batch_keeps_it_off_a_static_npu(model, npu):
    _, providers = placement(model, npu, {"profile": "{name: npu, ops: '*', shapes: static}"})
    assert set(providers.values()) == {"CPUExecutionProvider"}
