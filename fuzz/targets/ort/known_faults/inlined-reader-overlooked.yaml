fakenpu: 1
description: >-
  The optimiser inlines a branch that reads t, then folds the Shape of t and removes t as if nothing else read it.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (int64[1] shape, float[2] y) <bool c = {1}> {
    t = Relu(x)
    shape = Shape(t)
    y = If(c) <
      then_branch = yes () => (float[2] a) { a = Neg(t) },
      else_branch = no () => (float[2] b) { b = Abs(x) }
    >
  }
devices: []
options: {optimize: true}
