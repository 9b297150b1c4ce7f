fakenpu: 1
description: >-
  The device claims the Conv, and refuses it once it is channels last. ONNX Runtime cannot undo the conversion, and its
  CPU has no such kernel, so there is no session.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,1,3] x) => (float[1,1,1,3] y) <float[1,2,1,1] w = {1, 10}> {
    y = Conv(x, w)
  }
devices: [{name: npu, ops: [Conv, Transpose], layout: nhwc, except_nhwc: [Conv]}]
expect: {status: unsupported, message: [com.ms.internal.nhwc]}
