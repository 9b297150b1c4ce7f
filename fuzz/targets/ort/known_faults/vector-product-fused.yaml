fakenpu: 1
description: The optimiser merges a Transpose into the product of its result and a vector, whose kernel ignores it.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,2] matrix, float[2] vector) => (float[2] y) {
    t = Transpose(matrix)
    y = MatMul(t, vector)
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      matrix: {shape: [2, 2], values: [1, 2, 3, 4]}
      vector: {shape: [2], values: [1, 2]}
