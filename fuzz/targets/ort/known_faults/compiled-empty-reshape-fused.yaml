fakenpu: 1
description: >-
  For a device that wants channels last, an axis is added behind the Reshape of an empty tensor. The optimiser then fuses
  the two wrongly.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 16]>
  g (float[1,1,1] x, float[1,0] none) => (float[1,1,0] y) <int64[2] shape = {0, -1}> {
    t = Reshape(none, shape)
    most = GlobalMaxPool(x)
    y = Add(t, most)
  }
devices:
  - {name: npu, ops: [GlobalMaxPool], layout: nhwc}
options: {optimize: true, reload: embedded}
