fakenpu: 1
description: >-
  The optimiser inlines a constant If inside a branch. The branch's output becomes an initializer, and has no value.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (bool outer) => (float[?] y) {
    y = If(outer) <
      then_branch = yes () => (float[1] a) <float[1] a = {1}> {},
      else_branch = no () => (float[?] t) <bool inner = {1}> {
        t = If(inner) <
          then_branch = taken () => (float[1] b) <float[1] b = {2}> {},
          else_branch = other () => (float[2] c) <float[2] c = {3, 4}> {}
        >
      }
    >
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      outer: {shape: [], values: [false]}
