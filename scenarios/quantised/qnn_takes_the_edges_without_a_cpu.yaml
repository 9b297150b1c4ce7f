fakenpu: 1
description: >-
  With fallback to the CPU switched off, QNN's provider converts the inputs and outputs of the graph itself.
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
options: {host_cpu: false}
expect: {steps: {qnn-htp: 1}}
