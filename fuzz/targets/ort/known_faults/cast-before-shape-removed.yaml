fakenpu: 1
description: >-
  The optimiser removes the Cast and the Identity, and leaves the Shape reading a value that is gone.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 18]>
  g (int64 n) => (int64[?] y, int64[1] shape) <int64 one = {1}> {
    t = Range(one, n, one)
    y = Identity(t)
    u = Cast<to = 1>(t)
    shape = Shape(u)
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      n: {shape: [], values: [3]}
