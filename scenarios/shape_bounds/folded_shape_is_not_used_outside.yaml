fakenpu: 1
description: >-
  The bounds fix the size, so Shape is folded. A run outside them must not see that constant.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    s = Shape(x)
    n = Cast<to = 1>(s)
    y = Mul(x, n)
  }
devices:
  - {name: npu, ops: [Mul], shapes: static}
options: {bounds: 'x[2]', out_of_bounds: cpu}
expect:
  folded: [s, n]
  steps: {npu: 1, cpu: 0}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect:
      fallbacks: 1
      outputs:
        y: {shape: [3], values: [3, -6, 9]}
