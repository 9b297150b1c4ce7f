fakenpu: 1
description: The branches agree on the shape in the first run, and not in the second. Then Relu overwrites `kept`.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (bool c, float[2,H,W] x) => (float[2,?,?] y, bool[1] kept) <bool[1] yes = {1}, float[2,1,1] small = {1, 2}> {
    kept = Identity(yes)
    y = If(c) <
      then_branch = first () => (float[2,?,?] t) { t = Relu(x) },
      else_branch = second () => (float[2,1,1] u) { u = Relu(small) }
    >
  }
devices: []
runs:
  - inputs: {c: {shape: [], values: [true]}, x: {shape: [2, 1, 1], values: [1, 2]}}
  - inputs: {c: {shape: [], values: [true]}, x: {shape: [2, 3, 3], seed: 1}}
