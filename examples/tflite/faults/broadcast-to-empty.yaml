fakenpu: 1
description: One axis goes from 1 to 0, and the next from 1 to 2.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1] x) => (float[0,2] y) <int64[2] shape = {0, 2}> { y = Expand(x, shape) }
devices: []
runs:
  - inputs: {x: {shape: [1, 1], values: [1]}}
