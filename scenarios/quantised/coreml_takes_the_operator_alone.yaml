fakenpu: 1
description: >-
  Core ML has no quantised operators. Its provider takes the float32 operator, and the CPU converts round it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[2] x) => (uint8[2] y) <float s = {0.5}, uint8 zero = {0}> {
    dx = DequantizeLinear(x, s, zero)
    sum = Add(dx, dx)
    y = QuantizeLinear(sum, s, zero)
  }
devices: [{profile: coreml}]
expect: {placement: {dx: cpu, sum: coreml, y: cpu}}
runs:
  - inputs: {x: {shape: [2], values: [3, 200]}}
    expect: {outputs: {y: {shape: [2], values: [6, 255]}}}
