fakenpu: 1
description: >-
  One DequantizeLinear feeds a group that the device takes and one that it refuses. Each group gets a copy.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[2] x) => (uint8[2] p, uint8[2] q)
    <float s = {0.5}, uint8 zero = {8}>
  {
    d = DequantizeLinear(x, s, zero)
    a = Relu(d)
    b = Neg(d)
    p = QuantizeLinear(a, s, zero)
    q = QuantizeLinear(b, s, zero)
  }
devices:
  - {name: npu, ops: '*', except: [Neg]}
expect:
  placement: {a: npu, p: npu, b: cpu, q: cpu}
runs:
  - inputs:
      x: {shape: [2], values: [6, 11]}
    expect:
      outputs:
        p: {shape: [2], values: [8, 11]}
        q: {shape: [2], values: [10, 5]}
