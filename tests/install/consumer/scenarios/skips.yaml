fakenpu: 1
description: It is skipped, since no --heuristic-cmd is given.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    y = Neg(x)
  }
options: {heuristic: external}
