fakenpu: 1
description: >-
  The optimiser moves a Transpose through a Pad as if its pads were for every axis.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2] x) => (float[4,2] y) <int64[2] pads = {1, 2}, int64[1] axes = {1}> {
    t = Transpose<perm = [1, 0]>(x)
    u = Pad(t, pads, "", axes)
    y = Transpose<perm = [1, 0]>(u)
  }
devices: []
options: {optimize: true}
