fakenpu: 1
description: ThresholdedRelu of float16 fails.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float16[1] x) => (float16[1] y) {
    y = ThresholdedRelu(x)
  }
devices: []
