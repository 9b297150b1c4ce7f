fakenpu: 1
description: DequantizeLinear of an empty tensor fails.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[0] x) => (float[0] y) <float scale = {1}> {
    y = DequantizeLinear(x, scale)
  }
devices: []
