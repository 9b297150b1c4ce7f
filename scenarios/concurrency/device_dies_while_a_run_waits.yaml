fakenpu: 1
description: >-
  The NPU dies in the first run's call, while the second run waits for it. The second run must not call it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    a = Relu(x)
    b = Neg(a)
    y = Add(b, x)
  }
devices:
  - {name: npu, ops: [Relu, Add], faults: [{at: execute, kind: dead, call: 1}]}
runs:
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {fallbacks: 2, outputs: {y: {shape: [2], values: [0, -2]}}}
  - concurrent: true
    inputs: {x: {shape: [3], values: [-3, 4, -5]}}
    expect: {fallbacks: 2, outputs: {y: {shape: [3], values: [-3, 0, -5]}}}
