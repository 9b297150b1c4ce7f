fakenpu: 1
description: A step that is loaded from a compiled model still refuses a shape outside the bounds that it was compiled for.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    y = Neg(x)
  }
devices: [{name: npu, ops: [Neg], shapes: bounded}]
options: {reload: embedded, bounds: "x[1..2]"}
runs:
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {outputs: {y: {shape: [2], values: [-1, 2]}}}
  - inputs: {x: {shape: [3], seed: 1}}
    expect: {status: out_of_bounds, message: [axis 0 is 3]}
