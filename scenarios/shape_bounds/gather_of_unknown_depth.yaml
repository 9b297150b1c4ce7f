fakenpu: 1
description: Where the depth of the indices is unknown, so is the rank of the result. ONNX Runtime's own rule takes it for 0.
model: |
  <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
  g (float[2] table, int64[1,?] indices) => (float[?] y) {
    y = com.microsoft.GatherND(table, indices)
  }
devices:
  - {name: npu, ops: '*'}
runs:
  - inputs:
      table: {shape: [2], values: [5, 7]}
      indices: {shape: [1, 1], values: [1]}
    expect: {outputs: {y: {shape: [1], values: [7]}}}
