fakenpu: 1
description: >-
  One device takes a node in each branch of an If, and both fused nodes get the same name.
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
  - {name: npu, ops: [Abs, Neg]}
