fakenpu: 1
description: >-
  Only int8 may enter or leave the device. So the CPU quantises the input, and dequantises the output and all that
  follows. The float32 values between two other conversions stay inside the step.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[4] x) => (float[4] y) <float s = {0.25}, float t = {0.5}, int8 zero = {0}> {
    qx = QuantizeLinear(x, s, zero)
    dx = DequantizeLinear(qx, s, zero)
    twice = Add(dx, dx)
    inner = Neg(twice)
    q = QuantizeLinear(inner, t, zero)
    dq = DequantizeLinear(q, t, zero)
    y = Abs(dq)
  }
devices: [{name: npu, ops: '*', boundary_dtypes: [int8]}]
expect:
  placement: {qx: cpu, dx: npu, twice: npu, inner: npu, q: npu, dq: cpu, y: cpu}
