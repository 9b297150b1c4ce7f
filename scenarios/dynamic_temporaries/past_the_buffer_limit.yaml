fakenpu: 1
description: >-
  A reported size past max_tensor_bytes is no fault of the device, so nothing falls back. A smaller run then
  works.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (int64[1,?] y, float[1,?] z) {
    y = NonZero(x)
    z = Cast<to = 1>(y)
  }
devices:
  - {name: npu, ops: '*'}
options: {max_tensor_bytes: 16}
runs:
  - inputs:
      x: {shape: [3], values: [1, 1, 1]}
    expect: {status: limit_exceeded, message: [max_tensor_bytes], fallbacks: 0}
  - inputs:
      x: {shape: [3], values: [0, 1, 1]}
    expect: {status: ok}
