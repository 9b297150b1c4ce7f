fakenpu: 1
description: The optimiser quantises before a MaxPool, so that close values tie and its indices name the wrong one.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,1,2] x) => (int64[1,1,1,1] place, uint8[1,1,1,1] y) <float scale = {1}, uint8 zero = {0}> {
    most, place = MaxPool<kernel_shape = [1, 2]>(x)
    y = QuantizeLinear(most, scale, zero)
  }
devices: []
options: {optimize: true}
runs:
  - inputs: {x: {shape: [1, 1, 1, 2], values: [1.125, 1.25]}}
