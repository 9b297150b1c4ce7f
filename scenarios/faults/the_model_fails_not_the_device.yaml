fakenpu: 1
description: >-
  An index out of range would fail on any device, so nothing falls back.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }
devices:
  - {name: npu, ops: '*'}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
      i: {shape: [1], values: [3]}
    expect: {status: invalid_input, message: [Gather], fallbacks: 0}
