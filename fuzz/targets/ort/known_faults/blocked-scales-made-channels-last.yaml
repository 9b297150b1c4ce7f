fakenpu: 1
description: With the optimiser off, the Transpose behind a channels-last node is still moved through blocked scales.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,4] x) => (uint8[1,2,4] y)
    <float[2,2,1] w = {1, 0, 0, 1}, float[1,2,2] scale = {1, 2, 4, 8}, uint8[1,2,2] zero = {0, 0, 0, 0}>
  {
    t = Conv(x, w)
    y = QuantizeLinear<axis = 2, block_size = 2>(t, scale, zero)
  }
devices: [{name: npu, ops: [Conv], layout: nhwc}]
runs:
  - inputs:
      x: {shape: [1, 2, 4], values: [8, 8, 8, 8, 8, 8, 8, 8]}
