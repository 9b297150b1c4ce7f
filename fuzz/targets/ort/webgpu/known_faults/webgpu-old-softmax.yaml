fakenpu: 1
description: A Softmax before opset 13, which spans several axes, can fail.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 11]>
  g (float[1,2,1] x) => (float[1,2,1] y) {
    y = Softmax(x)
  }
devices: []
