fakenpu: 1
description: AveragePool takes the padding at the end of the first axis from the wrong entry of pads, and divides by too few.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,3,1,1] x) => (float[1,1,2,1,1] y) {
    y = AveragePool<kernel_shape = [2, 1, 1], dilations = [2, 1, 1], pads = [0, 0, 0, 1, 0, 0], count_include_pad = 1>(x)
  }
devices: []
runs:
  - inputs:
      x: {shape: [1, 1, 3, 1, 1], values: [2, 2, 2]}
