fakenpu: 1
description: The scales of a Resize are also an output, and the change to channels last takes their shape for one to permute.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,1,1] x) => (float[1,2,3,4] y, float[4] scales) <float[4] scales = {1, 2, 3, 4}> {
    y = Resize(x, "", scales)
  }
devices:
  - {name: npu, ops: [Resize, Transpose], layout: nhwc}
