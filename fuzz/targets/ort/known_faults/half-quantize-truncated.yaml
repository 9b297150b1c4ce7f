fakenpu: 1
description: QuantizeLinear of float16 cuts off the fraction, so 3 with a scale of 4 becomes level 0 and not 1.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float16[1] x) => (uint8[1] y) <float16 scale = {17408}> {
    y = QuantizeLinear(x, scale)
  }
devices: []
runs:
  - inputs:
      x: {shape: [1], values: [3]}
