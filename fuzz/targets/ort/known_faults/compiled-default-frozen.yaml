fakenpu: 1
description: A compiled model has lost each input that has a default, so a run cannot give it.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) <float[1] x = {3}> {
    y = Neg(x)
  }
devices: [{name: npu, ops: [Neg]}]
options: {reload: embedded}
runs:
  - inputs: {x: {shape: [1], values: [1]}}
