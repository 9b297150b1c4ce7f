"""Keeps the JSON Schemas in step with the readers, by asking the program which words it knows."""

import copy
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import referencing
import yaml

ROOT = Path(__file__).parent.parent
SCHEMAS = {path.name: json.loads(path.read_text()) for path in ROOT.glob("schemas/*.json")}
REGISTRY = referencing.Registry().with_resources(
    (name, referencing.Resource.from_contents(schema)) for name, schema in SCHEMAS.items()
)
STRANGE = "q" * 40

# It has a value at each place where the schemas list keys or choices.
SAMPLE = yaml.safe_load("""
fakenpu: 1
target: native
finding: {property: valid-plan}
model: {file: model.onnxtxt}
devices:
  - kind: npu
    ops: [Relu: {inputs: {'0': {rank: 1}}}]
    dtypes: [float32]
    shapes: static
    control_flow: none
    shape_reports: none
    runtime: none
    precision: float32
    layout: nchw
    cost: {launch: 1}
    faults: [{at: query, kind: bad_reply, form: no_answers}]
options: {cpu_devices: allowed, out_of_bounds: error, reload: never, io_binding: none}
expect: {status: ok}
runs:
  - inputs: {x: {shape: [1], seed: 1}, list: {items: [{shape: [1], values: [1]}]}}
    expect: {outputs: {y: {shape: [1]}}}
""")


def validator(name):
    return jsonschema.Draft7Validator(SCHEMAS[name], registry=REGISTRY)


def places(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def spoiled(path, value):
    """The sample with a strange key added to the map at `path`, or a strange word in place of the text there."""
    holder = root = [copy.deepcopy(SAMPLE)]
    *parents, last = (0, *path)
    for key in parents:
        holder = holder[key]
    holder[last] = {**value, STRANGE: 1} if isinstance(value, dict) else STRANGE
    return root[0]


def word_lists(errors):
    for error in errors:
        yield from word_lists(error.context)
        if error.validator == "enum" and error.instance == STRANGE:
            yield frozenset(error.validator_value)
        if error.validator == "additionalProperties" and STRANGE in error.instance:
            yield frozenset(error.schema["properties"])


def replay(folder, scenario):
    (folder / "model.onnxtxt").write_text(
        '<ir_version: 10, opset_import: ["" : 21]> g (float[1] x, seq(float[N]) list) => (float[1] y) { y = Relu(x) }'
    )
    (folder / "sample.yaml").write_text(json.dumps(scenario))
    command = [os.environ["FAKENPU_PROGRAM"], "replay", folder / "sample.yaml"]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def test_schemas_and_readers_know_the_same_words(tmp_path):
    validator("scenario.schema.json").validate(SAMPLE)
    assert replay(tmp_path, SAMPLE).returncode == 0
    compared = set()
    for path, value in places(SAMPLE):
        if not isinstance(value, dict | str):
            continue
        scenario = spoiled(path, value)
        for words in set(word_lists(validator("scenario.schema.json").iter_errors(scenario))):
            known = re.search(r"\(known: (.*)\)", replay(tmp_path, scenario).stdout)
            assert known, path
            assert set(known[1].split(", ")) == words, path
            compared.add(words)

    parts = [part for path, part in places(SCHEMAS) if isinstance(part, dict) and not {"if", "then"} & set(path)]
    listed = {frozenset(part.get("enum") or part.get("properties", ())) for part in parts}
    assert compared == listed - {frozenset(), frozenset({"cpu", "control"})}


@pytest.mark.parametrize(
    ("tensor", "fault", "is_valid"),
    [
        ({"shape": [1], "values": [1]}, {"at": "execute", "kind": "corrupt", "call": 9}, True),
        ({"shape": [0]}, {"at": "compile", "kind": "error"}, True),
        ({"shape": [1]}, {"at": "compile", "kind": "error"}, False),
        ({"shape": [1], "values": [1], "seed": 1}, {"at": "compile", "kind": "error"}, False),
        ({"shape": [1], "seed": 1}, {"at": "compile", "kind": "corrupt"}, False),
        ({"shape": [1], "seed": 1}, {"at": "query", "kind": "never_enough"}, False),
    ],
)
def test_schemas_and_readers_agree_on_what_goes_together(tmp_path, tensor, fault, is_valid):
    run = {"inputs": {"x": tensor, "list": {"items": [tensor]}}}
    scenario = {**SAMPLE, "devices": [{"ops": "*", "faults": [fault]}], "runs": [run]}
    assert validator("scenario.schema.json").is_valid(scenario) == is_valid
    assert replay(tmp_path, scenario).returncode == (0 if is_valid else 2)


@pytest.mark.parametrize(
    ("schema", "pattern"),
    [("scenario.schema.json", "scenarios/**/*.yaml"), ("profile.schema.json", "drivers_fake/profiles/*.yaml")],
)
def test_committed_files_are_valid(schema, pattern):
    jsonschema.Draft7Validator.check_schema(SCHEMAS[schema])
    paths = list(ROOT.glob(pattern))
    assert paths
    for path in paths:
        as_json = json.loads(json.dumps(yaml.safe_load(path.read_text())))
        assert [error.message for error in validator(schema).iter_errors(as_json)] == [], path
