fakenpu: 1
description: The optimiser fuses two float64 nodes into one that has a kernel only for float32.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (double[1] x) => (double[1] y) {
    t = Sigmoid(x)
    y = Mul(x, t)
  }
devices: []
options: {optimize: true}
