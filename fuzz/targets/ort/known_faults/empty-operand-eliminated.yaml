fakenpu: 1
description: >-
  Adding an empty constant gives an empty tensor, but the optimiser removes the Add as if it added zero.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[0] y) <float[0] nothing = {}> {
    t = Neg(x)
    u = Add(t, nothing)
    y = Abs(u)
  }
devices: []
options: {optimize: true}
