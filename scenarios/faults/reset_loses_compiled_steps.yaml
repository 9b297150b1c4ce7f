fakenpu: 1
description: >-
  The NPU restarts in its second call. That step falls back once, and the next run compiles both steps again
  and is back on the NPU.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    a = Relu(x)
    b = Neg(a)
    y = Add(b, x)
  }
devices:
  - {name: npu, ops: [Relu, Add], faults: [{at: execute, kind: reset, call: 2}]}
runs:
  - {inputs: {x: {shape: [2], seed: 1}}, expect: {fallbacks: 1}}
  - {inputs: {x: {shape: [2], seed: 1}}, expect: {fallbacks: 0}}
