fakenpu: 1
description: It needs a bundled profile, and ONNX Runtime for the kernel of LRN.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,3,2,2] x) => (float[1,3,2,2] y) {
    y = LRN<size = 1>(x)
  }
devices:
  - {profile: nnapi}
expect:
  placement: {y: nnapi}
