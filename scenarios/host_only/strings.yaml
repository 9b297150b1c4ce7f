fakenpu: 1
description: >
  Labels come in and go out as strings. A device that takes every operator still gets only the nodes on numbers.
model: |
  <ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 2]>
  g (string[N] words) => (string[N] labels, string[1,N] row) <string[2] names = {"low", "a \"high\" one"}, int64[1] first = {0}> {
    code = ai.onnx.ml.LabelEncoder<keys_strings = ["cat", "dög"], values_int64s = [0, -1], default_int64 = 0>(words)
    index = Neg(code)
    labels = Gather(names, index)
    row = Unsqueeze(words, first)
  }
devices: [{name: npu, ops: "*", shapes: bounded}]
options: {bounds: "words[1..4]"}
expect: {placement: {code: cpu, index: npu, labels: cpu, row: cpu}}
runs:
  - inputs: {words: {shape: [3], values: [dög, cat, ""]}}
    expect:
      outputs:
        labels: {shape: [3], values: ['a "high" one', low, low]}
        row: {shape: [1, 3], values: [dög, cat, ""]}
  - inputs: {words: {shape: [4], seed: 1}}
