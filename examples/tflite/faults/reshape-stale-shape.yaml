fakenpu: 1
description: The second run asks for another shape, and Abs keeps that of the first.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[0] x, int64[2] sizes) => (float[?,?] y) {
    t = Reshape<allowzero = 1>(x, sizes)
    y = Abs(t)
  }
devices: []
runs:
  - inputs: {x: {shape: [0], values: []}, sizes: {shape: [2], values: [0, 2]}}
  - inputs: {x: {shape: [0], values: []}, sizes: {shape: [2], values: [0, 3]}}
