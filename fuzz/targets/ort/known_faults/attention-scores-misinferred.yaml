fakenpu: 1
description: Inference takes an open number of keys for 0, so the second provider is told that the scores are empty.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 23]>
  g (float[1,2,2] x, float[1,?,2] v, float[1,2,1,1] past) => (float[1,2,2,3] y) {
    t, keys, values, scores = Attention<q_num_heads = 2, kv_num_heads = 2>(x, x, v, "", past, past)
    y = Relu(scores)
  }
devices:
  - {name: first, ops: [Attention]}
  - {name: second, ops: [Relu]}
runs:
  - inputs:
      x: {shape: [1, 2, 2], seed: 1}
      v: {shape: [1, 2, 2], seed: 2}
      past: {shape: [1, 2, 1, 1], seed: 3}
