fakenpu: 1
description: With the optimiser off, the Transpose behind a channels-last node is still moved through a Pad that has `axes`.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,2,2] x) => (float[1,2,2,4] y) <float[2,2,1,1] w = {1, 2, 3, 4}, int64[2] pads = {1, 1}, int64[1] axes = {3}> {
    t = Conv(x, w)
    y = Pad(t, pads, "", axes)
  }
devices: [{name: npu, ops: [Conv], layout: nhwc}]
