fakenpu: 1
description: >-
  A device that takes a Loop whole rounds the nodes inside it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, int64 n) => (float[1] y) <float[1] one = {1}, bool go = {1}> {
    y = Loop(n, go, x) <body = b (int64 i, bool more, float[1] sum) => (bool again, float[1] next) {
      again = Identity(more)
      next = Add(sum, one)
    }>
  }
devices: [{name: npu, ops: '*', control_flow: whole, precision: float16}]
runs:
  - inputs: {x: {shape: [1], values: [2046]}, n: {shape: [], values: [5]}}
    expect: {outputs: {y: {shape: [1], values: [2048]}}}
