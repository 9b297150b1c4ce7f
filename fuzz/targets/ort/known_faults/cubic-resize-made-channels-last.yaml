fakenpu: 1
description: The Transpose behind a device that wants channels last is moved past a cubic Resize, whose kernel then fails.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,2,2] x) => (float[1,2,1,4] y) <float[2,1,1,1] w = {1, 2}, int64[4] sizes = {1, 2, 1, 4}> {
    t = Conv<group = 2>(x, w)
    y = Resize<mode = "cubic">(t, "", "", sizes)
  }
devices:
  - {name: npu, ops: [Conv], layout: nhwc}
options: {optimize: true}
