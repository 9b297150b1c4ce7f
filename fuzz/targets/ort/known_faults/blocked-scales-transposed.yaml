fakenpu: 1
description: The optimiser moves a Transpose through a QuantizeLinear with blocks, and leaves its scales as they were.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,4] x) => (uint8[2,4] y) <float[2,2] scale = {1, 2, 4, 8}, uint8[2,2] zero = {0, 0, 0, 0}> {
    t = Transpose<perm = [1, 0]>(x)
    q = QuantizeLinear<axis = 0, block_size = 2>(t, scale, zero)
    y = Transpose<perm = [1, 0]>(q)
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      x: {shape: [2, 4], values: [8, 8, 8, 8, 8, 8, 8, 8]}
