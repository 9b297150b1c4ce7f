fakenpu: 1
description: The buffer of a Shape is freed while a node on the CPU still has an alias of it.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (int64[1] y) {
    t = Shape(x)
    same = Reshape(x, t)
    size = Shape(same)
    alias = Identity(size)
    y = Neg(alias)
  }
devices: []
runs:
  - inputs: {x: {shape: [3], seed: 1}}
