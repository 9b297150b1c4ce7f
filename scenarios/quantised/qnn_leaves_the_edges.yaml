fakenpu: 1
description: >-
  QNN's provider leaves it to the CPU to quantise the inputs of the graph, and to dequantise its outputs.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y) <float s = {0.5}, uint8 zero = {0}> {
    qx = QuantizeLinear(x, s, zero)
    dx = DequantizeLinear(qx, s, zero)
    sum = Add(dx, dx)
    q = QuantizeLinear(sum, s, zero)
    y = DequantizeLinear(q, s, zero)
  }
devices: [{profile: qnn-htp}]
expect: {placement: {qx: cpu, sum: qnn-htp, y: cpu}}
