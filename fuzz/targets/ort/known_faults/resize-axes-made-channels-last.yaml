fakenpu: 1
description: The optimiser moves the Transpose behind a channels-last Conv through a Resize, and ignores its `axes`.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,2,2] x, float[2,2,1,1] w) => (float[1,2,1,2] y) <int64[2] sizes = {1, 2}> {
    t = Conv(x, w)
    y = Resize<axes = [2, 3]>(t, "", "", sizes)
  }
devices: [{name: npu, ops: [Conv], layout: nhwc}]
options: {optimize: true}
