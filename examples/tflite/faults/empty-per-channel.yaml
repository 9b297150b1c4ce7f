fakenpu: 1
description: A tensor with no rows has a scale for each column.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int8[N,2] x) => (float[N,2] y) <float[2] scales = {0.5, 0.25}> { y = DequantizeLinear(x, scales) }
devices: []
runs:
  - inputs: {x: {shape: [0, 2], values: []}}
