fakenpu: 1
description: >-
  It claims a node whose 4-bit input comes from the CPU, and the copy node between them allows no such type.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y) <float scale = {1}, int4 zero = {0}> {
    q = QuantizeLinear(x, scale, zero)
    y = DequantizeLinear(q, scale, zero)
  }
devices: []
