fakenpu: 1
description: The optimiser moves a Transpose past a cubic Resize, whose kernel cannot resize the axes that it then gets.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,2,2] x) => (float[1,2,1,4] y) <int64[4] sizes = {1, 2, 1, 4}> {
    t = Transpose<perm = [0, 3, 1, 2]>(x)
    y = Resize<mode = "cubic">(t, "", "", sizes)
  }
devices: []
options: {optimize: true}
