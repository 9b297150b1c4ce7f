fakenpu: 1
description: An Einsum fails if only some of its operands have an ellipsis.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,2,3] x, float[3,2] w) => (float[2,2,2] y) {
    y = Einsum<equation = "...k,kn->...n">(x, w)
  }
devices: []
