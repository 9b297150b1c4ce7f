fakenpu: 1
description: >-
  A device takes an If whole, and the fused node lacks the input that the branches read.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x, bool c) => (float[2] y) {
    y = If(c) <
      then_branch = yes () => (float[2] a) { a = Abs(x) },
      else_branch = no () => (float[2] b) { b = Neg(x) }
    >
  }
devices:
  - {name: npu, ops: [Abs, Neg], control_flow: whole}
