fakenpu: 1
description: >-
  The Mish is replaced by its function, of which the provider compiles a node in a second round. Only the EPContext nodes
  of the last round are kept, so the model cannot be saved.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    t = Neg(x)
    y = Mish(t)
  }
devices: [{name: npu, ops: [Neg, Tanh]}]
options: {reload: embedded}
