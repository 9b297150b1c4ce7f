fakenpu: 1
description: The optimiser fuses an Add of empty vectors into BiasGelu, whose kernel divides by their length.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[0] x) => (float[0] y) {
    t = Add(x, x)
    y = Gelu(t)
  }
devices: []
options: {optimize: true}
