fakenpu: 1
description: In the compiled model an empty default has become a constant, so the optimiser tries to remove the Add that reads it.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, float[0] none) => (float[0] y) <float[0] none = {}> {
    t = Add(x, none)
    y = Neg(t)
  }
devices: [{name: npu, ops: [Neg]}]
options: {optimize: true, reload: embedded}
runs:
  - inputs:
      x: {shape: [1], values: [1]}
