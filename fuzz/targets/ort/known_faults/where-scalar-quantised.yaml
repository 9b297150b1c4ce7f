fakenpu: 1
description: The optimiser takes a scalar that a Where chooses beside dequantised values for a constant, and crashes.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float other, int8[1] x) => (float[1] y) <float scale = {1}, int8 zero = {1}, bool[1] c = {1}> {
    t = DequantizeLinear(x, scale, zero)
    y = Where(c, t, other)
  }
devices: []
options: {optimize: true}
