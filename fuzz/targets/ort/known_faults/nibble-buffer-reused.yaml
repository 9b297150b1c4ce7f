fakenpu: 1
description: A bool tensor gets the buffer of a 4-bit one of the same shape, and is written past its end.
target: ort
# So large that glibc always checks, as it frees the buffer, what lies behind it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[8192] x) => (bool[8192] y) <float scale = {1}, int4 zero = {0}> {
    nibbles = QuantizeLinear(x, scale, zero)
    t = DequantizeLinear(nibbles, scale, zero)
    bytes = Equal(t, t)
    y = Not(bytes)
  }
devices: []
