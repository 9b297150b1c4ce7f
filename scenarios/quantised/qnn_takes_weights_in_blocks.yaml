fakenpu: 1
description: >-
  The weights have a scale for each block, and those scales are themselves quantised. QNN fuses all that into the
  MatMul.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[1,2] x) => (uint8[1,2] y)
    <float s = {0.5}, uint8 zero = {0}, int8[2,2] w = {1, 2, 3, 4}, uint8[1,2] levels = {1, 2}, float[2] units = {1, 2}>
  {
    scales = DequantizeLinear<axis = 1>(levels, units)
    dw = DequantizeLinear<axis = 0, block_size = 2>(w, scales)
    dx = DequantizeLinear(x, s, zero)
    m = MatMul(dx, dw)
    y = QuantizeLinear(m, s, zero)
  }
devices: [{profile: qnn-htp}]
expect: {steps: {qnn-htp: 1, cpu: 0}}
