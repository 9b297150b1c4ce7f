fakenpu: 1
description: The optimiser moves a Transpose through a Resize as if it had a size for every axis, though it has `axes`.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,2,2] x) => (float[1,2,1,2] y) <int64[2] sizes = {1, 2}> {
    t = Transpose<perm = [0, 3, 1, 2]>(x)
    y = Resize<axes = [2, 3]>(t, "", "", sizes)
  }
devices: []
options: {optimize: true}
