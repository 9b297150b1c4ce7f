fakenpu: 1
description: A Pad is merged into an AveragePool, which then has more padding than its kernel allows.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 19]>
  g (float[1,1,2] x) => (float[1,1,3] y) <int64[6] pads = {0, 0, 0, 0, 0, 2}> {
    t = Pad(x, pads)
    y = AveragePool<kernel_shape = [2], count_include_pad = 1>(t)
  }
devices: []
options: {optimize: true}
