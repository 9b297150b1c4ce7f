fakenpu: 1
description: >-
  The optimiser merges a Pad of zeros into MaxPool, whose own padding never wins. The ends should be 0.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[1,1,2] x) => (float[1,1,3] y) <int64[6] pads = {0, 0, 1, 0, 0, 1}> {
    t = Pad(x, pads)
    y = MaxPool<kernel_shape = [2]>(t)
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      x: {shape: [1, 1, 2], values: [-1, -2]}
