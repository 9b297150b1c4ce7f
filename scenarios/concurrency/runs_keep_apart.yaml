fakenpu: 1
description: >-
  Two runs of different sizes are under way at once. They queue for the NPU, and each gets its own result.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    a = Relu(x)
    b = Neg(a)
    y = Add(b, x)
  }
devices:
  - {name: npu, ops: [Relu, Add]}
runs:
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {fallbacks: 0, outputs: {y: {shape: [2], values: [0, -2]}}}
  - concurrent: true
    inputs: {x: {shape: [3], values: [-3, 4, -5]}}
    expect: {fallbacks: 0, outputs: {y: {shape: [3], values: [-3, 0, -5]}}}
