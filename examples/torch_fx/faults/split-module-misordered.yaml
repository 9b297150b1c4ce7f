fakenpu: 1
description: The partition of b and y needs that of c, which first appears after it.
target: torch-fx
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    a = Relu(x)
    b = Neg(a)
    c = Neg(x)
    y = Add(b, c)
  }
devices:
  - {name: npu, ops: [Relu]}
options: {partitioner: split-module-ordered}
