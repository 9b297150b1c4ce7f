fakenpu: 1
description: >-
  A Conv gives wrong values if it has 6, 9, 15 or 18 input channels and so on, and a multiple of 4 output channels.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,6,1,3] x, float[4,6,1,2] w) => (float[1,4,1,2] y) {
    y = Conv(x, w)
  }
devices: []
