fakenpu: 1
description: >-
  QNN has no Erf, but its provider takes one as part of a Gelu. It looks through the quantised groups for that.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[2] x) => (uint8[2] y, float[2] other) <float s = {0.5}, uint8 zero = {0}, uint8 one = {1}, uint8 two = {2}> {
    dx = DequantizeLinear(x, s, zero)
    half = DequantizeLinear(one, s, zero)
    unit = DequantizeLinear(two, s, zero)
    scaled = Div(dx, unit)
    qs = QuantizeLinear(scaled, s, zero)
    ds = DequantizeLinear(qs, s, zero)
    erf = Erf(ds)
    qe = QuantizeLinear(erf, s, zero)
    de = DequantizeLinear(qe, s, zero)
    sum = Add(de, unit)
    qa = QuantizeLinear(sum, s, zero)
    da = DequantizeLinear(qa, s, zero)
    product = Mul(dx, da)
    qp = QuantizeLinear(product, s, zero)
    dp = DequantizeLinear(qp, s, zero)
    gelu = Mul(dp, half)
    y = QuantizeLinear(gelu, s, zero)
    dy = DequantizeLinear(y, s, zero)
    other = Erf(dy)
  }
devices: [{profile: qnn-htp}]
expect: {placement: {erf: qnn-htp, other: cpu}}
