fakenpu: 1
description: The last window of an AveragePool reaches past the padding, and what lies there is counted too.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 13]>
  g (float[1,1,2] x) => (float[1,1,2] y) {
    y = AveragePool<kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1, count_include_pad = 1>(x)
  }
devices: []
runs:
  - inputs:
      x: {shape: [1, 1, 2], values: [6, 6]}
