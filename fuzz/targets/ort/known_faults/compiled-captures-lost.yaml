fakenpu: 1
description: A compiled model lacks each initializer that only a body reads, so it cannot be saved.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, bool c) => (float[1] y, float[1] chosen) <float[1] w = {3}> {
    y = Neg(x)
    chosen = If(c) <
      then_branch = yes () => (float[1] a) { a = Relu(w) },
      else_branch = no () => (float[1] b) { b = Relu(x) }
    >
  }
devices: [{name: npu, ops: [Neg]}]
options: {reload: embedded}
