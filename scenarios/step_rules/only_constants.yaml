fakenpu: 1
description: >-
  A DequantizeLinear is never folded. NNAPI's provider claims this one, and then drops the step, since it has no
  input.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y) <uint8[2] w = {1, 2}, float s = {0.5}> {
    dw = DequantizeLinear(w, s)
    size = Abs(dw)
    y = Mean(x, size)
  }
devices: [{profile: nnapi}]
expect: {placement: {dw: cpu, size: cpu}}
