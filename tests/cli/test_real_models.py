"""`fuzz --model` on a model that is large enough for the cache of results, and on ONNX Runtime's own operators."""

import platform
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

HEADER = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>'
FUZZ = ["fuzz", "--seed", 1, "--jobs", 1, "--model"]


@pytest.fixture
def large():
    model = onnx.parser.parse_model(
        HEADER + "g (int64[4,8] ids) => (float[4,8,1024] y) { e = Gather(table, ids)  a = Neg(e)  y = Add(a, a) }"
    )
    table = np.arange(2048 * 1024, dtype=np.float32).reshape(2048, 1024)
    model.graph.initializer.append(numpy_helper.from_array(table, "table"))
    onnx.save(model, "large.onnx")
    return "large.onnx"


def test_a_campaign_on_cached_results_is_clean_whatever_the_jobs(fakenpu, large):
    alone = fakenpu.json(*FUZZ, large, "--cases", 60, status=0)
    assert alone["compared"] > 45
    shared = fakenpu.json("fuzz", "--seed", 1, "--jobs", 2, "--model", large, "--cases", 60, status=0)
    assert all(shared[key] == alone[key] for key in ("offloaded", "compared", "operators"))


def test_one_wrong_element_before_a_cached_node_is_found_in_every_case(fakenpu, large):
    Path("npu.yaml").write_text("{name: npu, ops: [Neg], cost: {compute: 0}, faults: [{at: execute, kind: corrupt}]}")
    report = fakenpu.json(*FUZZ, large, "--cases", 40, "--device", "npu.yaml", status=1)
    [finding] = report["findings"]
    assert finding["property"] == "same-results"
    assert finding["cases"] == report["offloaded"] > 20


def test_layer_normalization_before_opset_17_has_the_type_of_its_scale(fakenpu):
    Path("case.yaml").write_text("""fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 12]>
  g (float16[1,2] x) => (float[1,2] y) <float[2] gain = {1, 2}> { n = LayerNormalization(x, gain)  y = Add(n, gain) }
devices: [{name: npu, ops: [Add]}]
expect: {placement: {y: npu}}
""")
    fakenpu.run("replay", "case.yaml", status=0)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere a division that overflows stops no process")
def test_a_model_that_crashes_with_no_device_is_bad_input(fakenpu):
    constants = "<int32 least = {-2147483648}, int32 minus = {-1}>"
    graph = f"g (int32[4] x) => (int32[4] y) {constants} {{ n = Min(x, least)  y = Mod(n, minus) }}"
    Path("mod.onnxtxt").write_text(HEADER + graph)
    assert "crashes on the host CPU alone" in fakenpu.run(*FUZZ, "mod.onnxtxt", "--cases", 10, status=2).stderr


def test_a_written_model_keeps_what_beam_search_needs_of_its_bodies(fakenpu):
    Path("search.onnxtxt").write_text(f"""{HEADER} g (int32[1,2] ids) => (int32[1,?] y) <float[2] table = {{1, 2}}> {{
      y = com.microsoft.BeamSearch(ids) <
        encoder = e (int32[1,2] input_ids) => (float[1,2] logits) {{ logits = Gather(table, input_ids) }},
        decoder = d (int32[1,1] input_ids) => (float[1,1] logits) {{ logits = Gather(table, input_ids) }}>
    }}""")
    fakenpu.run("explain", "search.onnxtxt", "--device", "nnapi", "--save-folded", "folded.onnx", status=0)
    [search] = onnx.load("folded.onnx").graph.node
    for body in (attribute.g for attribute in search.attribute):
        assert [value.name for value in (*body.input, *body.output, *body.value_info)] == [
            "input_ids",
            "logits",
            "table",
        ]
