fakenpu: 1
description: >-
  ONNX Runtime never compiles a step again, so after a reset every run of the session fails.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) { y = Relu(x) }
devices:
  - {name: npu, ops: [Relu], faults: [{at: execute, kind: reset, call: 2}]}
runs:
  - {inputs: {x: {shape: [2], seed: 1}}, expect: {status: ok}}
  - {inputs: {x: {shape: [2], seed: 1}}, expect: {status: device_failed}}
  - {inputs: {x: {shape: [2], seed: 1}}, expect: {status: device_failed}}
