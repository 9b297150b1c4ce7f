fakenpu: 1
description: One branch gives the same tensor twice, and `y` is never written.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (bool c, float[3] x) => (float[3] y, float[3] z) {
    y, z = If(c) <
      then_branch = first () => (float[3] t, float[3] t) { t = Neg(x) },
      else_branch = second () => (float[3] u, float[3] v) { u = Relu(x) v = Abs(x) }
    >
  }
devices: []
runs:
  - inputs: {c: {shape: [], values: [true]}, x: {shape: [3], values: [1, 2, 3]}}
