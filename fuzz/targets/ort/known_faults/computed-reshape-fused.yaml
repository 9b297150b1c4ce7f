fakenpu: 1
description: >-
  The optimiser joins two Reshapes, and tries to keep the edge that brought the first one its shape.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[2,3] x, int64[2] sizes) => (float[6] y) <int64[1] flat = {6}> {
    shape = Abs(sizes)
    t = Reshape(x, shape)
    y = Reshape(t, flat)
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      x: {shape: [2, 3], seed: 1}
      sizes: {shape: [2], values: [3, 2]}
