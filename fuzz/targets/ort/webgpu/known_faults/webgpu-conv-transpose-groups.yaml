fakenpu: 1
description: A ConvTranspose with groups can give 0 for all but the first group. Here it gives 0 for 25.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,4,1,1] x) => (float[1,2,1,1] y) <float[4,1,1,1] w = {1, 2, 3, 4}> {
    y = ConvTranspose<group = 2>(x, w)
  }
devices: []
runs:
  - inputs: {x: {shape: [1, 4, 1, 1], values: [1, 2, 3, 4]}}
