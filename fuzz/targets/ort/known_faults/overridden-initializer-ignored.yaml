fakenpu: 1
description: >-
  The run gives x = 1. The CPU reads that, but the device reads a copy of the default, 3.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] on_cpu, float[1] on_npu) <float[1] x = {3}> {
    on_cpu = Relu(x)
    on_npu = Neg(x)
  }
devices:
  - {name: npu, ops: [Neg], device_memory: true}
runs:
  - inputs:
      x: {shape: [1], values: [1]}
