fakenpu: 1
description: >-
  The compiled step is in a file beside the model. Both runs use one IO binding, with the outputs in the device's
  memory, though the CPU makes one of them and their size changes.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] on_npu, float[N] on_cpu) {
    on_npu = Neg(x)
    on_cpu = Abs(on_npu)
  }
devices: [{name: npu, ops: [Neg], device_memory: true}]
options: {reload: beside, io_binding: device}
expect: {placement: {on_npu: npu, on_cpu: cpu}}
runs:
  - inputs: {x: {shape: [1], values: [5]}}
    expect: {outputs: {on_npu: {shape: [1], values: [-5]}, on_cpu: {shape: [1], values: [5]}}}
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {outputs: {on_npu: {shape: [2], values: [-1, 2]}, on_cpu: {shape: [2], values: [1, 2]}}}
