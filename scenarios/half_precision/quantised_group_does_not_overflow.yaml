fakenpu: 1
description: >-
  A quantised group is computed in integers. In float16 its sum of 100000 would be infinite, and y would be 255.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[1] x) => (uint8[1] y) <float s = {1000}, uint8 zero = {0}> {
    dx = DequantizeLinear(x, s, zero)
    sum = Add(dx, dx)
    y = QuantizeLinear(sum, s, zero)
  }
devices: [{name: npu, ops: '*', precision: float16}]
runs:
  - inputs: {x: {shape: [1], values: [50]}}
    expect: {outputs: {y: {shape: [1], values: [100]}}}
