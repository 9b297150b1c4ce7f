fakenpu: 1
description: The Range is empty, and is added to each of two empty rows.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float limit, float[2,0] x) => (float[2,0] y) <float one = {1}> {
    steps = Range(one, limit, one)
    y = Add(x, steps)
  }
devices: []
runs:
  - inputs: {limit: {shape: [], values: [1]}, x: {shape: [2, 0], values: []}}
