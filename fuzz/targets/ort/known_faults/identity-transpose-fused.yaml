fakenpu: 1
description: >-
  The optimiser merges a Transpose into Gemm as if it swapped the axes, though this one leaves them as they are.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[2,2] a, float[2,2] b) => (float[2,2] y) {
    t = Gemm(a, b)
    y = Transpose<perm = [0, 1]>(t)
  }
devices: []
options: {optimize: true}
