fakenpu: 1
description: >-
  The second provider's change of layout renames an input of the first one's step, and the EPContext node keeps the old name.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,2,2] x) => (float[1,2,2,2] y) <float[2,2,1,1] w = {1, 2, 3, 4}> {
    t = Conv(x, w)
    y = Conv(t, w)
  }
devices:
  - {name: first, nodes: [y], layout: nhwc}
  - {name: second, ops: [Conv, Transpose], layout: nhwc}
options: {reload: embedded}
