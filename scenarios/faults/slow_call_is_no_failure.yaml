fakenpu: 1
description: >-
  A call that takes real time, but answers, stays on its device.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) { y = Relu(x) }
devices:
  - {name: npu, ops: [Relu], faults: [{at: execute, kind: slow, seconds: 0.02}]}
runs:
  - {inputs: {x: {shape: [2], seed: 1}}, expect: {fallbacks: 0}}
