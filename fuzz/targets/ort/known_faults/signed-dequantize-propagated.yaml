fakenpu: 1
description: >-
  The optimiser quantises again behind a Squeeze, and with no zero point to go by it takes uint8. The result should be -2.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int8[1] x) => (float y) <float scale = {1}> {
    t = DequantizeLinear(x, scale)
    y = Squeeze(t)
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      x: {shape: [1], values: [-2]}
