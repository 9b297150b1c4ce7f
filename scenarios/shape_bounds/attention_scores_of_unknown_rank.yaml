fakenpu: 1
description: Where the rank of the queries is unknown, so is that of the scores. ONNX's own rule makes them a scalar.
model: |
  <ir_version: 10, opset_import: ["" : 23]>
  g (float[] queries, float[1,1,1] keys, float[1,1,1,1] past) => (float[?,?,?,?] scores) {
    y, all_keys, all_values, scores = Attention<q_num_heads = 1, kv_num_heads = 1>(queries, keys, keys, "", past, past)
  }
devices:
  - {name: npu, ops: '*'}
runs:
  - inputs:
      queries: {shape: [1, 1, 1], values: [2]}
      keys: {shape: [1, 1, 1], values: [3]}
      past: {shape: [1, 1, 1, 1], values: [1]}
    expect: {outputs: {scores: {shape: [1, 1, 1, 2], values: [2, 6]}}}
