fakenpu: 1
description: >-
  The input fits the device, but what Concat makes of it does not. The driver says so, and with fallback off
  that is the status.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[?] y) { y = Concat<axis = 0>(x, x) }
devices:
  - {name: npu, ops: '*', max_dim: 4, empty_tensors: false}
options: {fallback: false}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect: {status: out_of_bounds, message: [npu, '"y"', '6']}
  - inputs:
      x: {shape: [0], values: []}
    expect: {status: out_of_bounds, message: [npu, empty]}
