fakenpu: 1
description: >-
  The optimiser inlines a constant If inside another, and then misses the node that makes t.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, int64[1] shape) => (float[1] y) <bool outer = {1}> {
    y = If(outer) <
      then_branch = yes () => (float[1] u) <bool inner = {0}> {
        t = If(inner) <
          then_branch = other () => (float[1] a) <float[1] a = {1}> {},
          else_branch = taken () => (float[1] b) { b = Identity(x) }
        >
        unread = Expand(t, shape)
        u = Identity(t)
      },
      else_branch = no () => (float[1] c) <float[1] c = {1}> {}
    >
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      x: {shape: [1], values: [1]}
      shape: {shape: [1], values: [1]}
