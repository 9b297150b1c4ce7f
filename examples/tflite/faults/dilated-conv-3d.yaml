fakenpu: 1
description: The input has two channels and a depth of one, and only its first channel counts.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,1,1,3] x) => (float[1,1,1,1,1] y) <float[1,2,1,1,2] w = {1, 2, 3, 4}> {
    y = Conv<dilations = [1, 1, 2]>(x, w)
  }
devices: []
runs:
  - inputs: {x: {shape: [1, 2, 1, 1, 3], values: [1, 2, 3, 4, 5, 6]}}
