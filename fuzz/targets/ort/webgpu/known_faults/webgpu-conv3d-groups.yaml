fakenpu: 1
description: It claims a three-dimensional Conv with groups, and fails to run it.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,1,1,1] x, float[2,1,1,1,1] w) => (float[1,2,1,1,1] y) {
    y = Conv<group = 2>(x, w)
  }
devices: []
