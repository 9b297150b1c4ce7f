fakenpu: 1
description: ReduceLogSumExp overflows in its exponential. Here it gives infinity for 100.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    y = ReduceLogSumExp(x)
  }
devices: []
runs:
  - inputs: {x: {shape: [1], values: [100]}}
