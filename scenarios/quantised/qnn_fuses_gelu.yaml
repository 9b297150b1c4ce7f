fakenpu: 1
description: >-
  QNN has no Erf, but its provider takes one as part of a Gelu, quantised or not.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y, float[2] other)
    <float s = {0.5}, uint8 zero = {0}, float one = {1}, float half = {0.5}>
  {
    scaled = Div(x, half)
    q = QuantizeLinear(scaled, s, zero)
    dq = DequantizeLinear(q, s, zero)
    erf = Erf(dq)
    qe = QuantizeLinear(erf, s, zero)
    de = DequantizeLinear(qe, s, zero)
    sum = Add(de, one)
    product = Mul(x, sum)
    y = Mul(product, half)
    other = Erf(y)
  }
devices: [{profile: qnn-htp}]
expect: {placement: {erf: qnn-htp, other: cpu}}
