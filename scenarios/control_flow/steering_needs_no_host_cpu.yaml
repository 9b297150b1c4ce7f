fakenpu: 1
description: >-
  The runtime steers an If with a constant condition, with folding and the host CPU both off.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y)
    <bool c = {0}>
  {
    y = If(c) <
      then_branch = yes () => (float[3] plus) { plus = Abs(x) },
      else_branch = no () => (float[3] minus) { minus = Neg(x) }
    >
  }
devices:
  - {name: npu, ops: [Abs, Neg]}
options: {fold: false, host_cpu: false}
expect:
  steps: {npu: 2}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect:
      outputs:
        y: {shape: [3], values: [-1, 2, -3]}
