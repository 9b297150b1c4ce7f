fakenpu: 1
description: >-
  The second provider with device memory reads what the CPU made, and no copy stands between them.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y) {
    t = Neg(x)
    y = Abs(t)
  }
devices:
  - {name: first, ops: [Relu], device_memory: true}
  - {name: second, ops: [Abs], device_memory: true}
