fakenpu: 1
description: >-
  The device loses each 1 that it adds to 2048. Its third call fails, so the CPU adds that one, and keeps it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, int64 n) => (float[1] y) <float[1] one = {1}, bool go = {1}> {
    y = Loop(n, go, x) <body = b (int64 i, bool more, float[1] sum) => (bool again, float[1] next) {
      again = Identity(more)
      next = Add(sum, one)
    }>
  }
devices:
  - {name: npu, ops: [Add], precision: float16, faults: [{at: execute, kind: error, call: 3}]}
runs:
  - inputs: {x: {shape: [1], values: [2048]}, n: {shape: [], values: [3]}}
    expect: {fallbacks: 1, outputs: {y: {shape: [1], values: [2049]}}}
  - inputs: {x: {shape: [1], values: [2048]}, n: {shape: [], values: [3]}}
    expect: {fallbacks: 0, outputs: {y: {shape: [1], values: [2048]}}}
