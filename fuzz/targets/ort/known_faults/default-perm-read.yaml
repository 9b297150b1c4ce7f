fakenpu: 1
description: A Transpose without `perm` follows a DequantizeLinear per channel, and the transposer reads the `perm` all the same.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int8[2,2] x) => (float[2,2] y) <float[2] scale = {1, 2}, int8[2] zero = {0, 0}> {
    t = DequantizeLinear<axis = 0>(x, scale, zero)
    y = Transpose(t)
  }
devices: [{name: npu, ops: [DequantizeLinear, Transpose], layout: nhwc}]
