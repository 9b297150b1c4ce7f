fakenpu: 1
description: The optimiser fuses a Relu into the Clip that follows it, and cannot read a limit in float64.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (double[1] x) => (double[1] y) <double limit = {1}> {
    t = Relu(x)
    y = Clip(t, limit, limit)
  }
devices: []
options: {optimize: true}
