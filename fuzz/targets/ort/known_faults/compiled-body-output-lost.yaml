fakenpu: 1
description: A body returns an initializer of more than 127 bytes, and the compiled model refers to it by its address in memory.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y, float[?,32] z) <int64 once = {1}> {
    t = Neg(x)
    y, z = Loop(once, "", t) <
      body = body (int64 i, bool more, float[1] state) => (bool more, float[1] state, float[32] table)
        <float[32] table = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
          25, 26, 27, 28, 29, 30, 31, 32}> {}
    >
  }
devices:
  - {name: npu, ops: [Neg]}
options: {reload: beside}
