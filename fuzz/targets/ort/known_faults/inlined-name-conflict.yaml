fakenpu: 1
description: The provider compiles again once CastLike is inlined, and its second step gets the name of its first.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, int64[1] n) => (float[1] y, float[1] z) <float like = {1}> {
    y = Relu(x)
    z = CastLike(n, like)
  }
devices:
  - {name: npu, ops: [Relu, Cast]}
