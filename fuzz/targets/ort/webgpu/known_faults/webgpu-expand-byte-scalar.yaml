fakenpu: 1
description: Expand of a uint8 scalar fails.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8 x) => (uint8[4] y) <int64[1] shape = {4}> {
    y = Expand(x, shape)
  }
devices: []
