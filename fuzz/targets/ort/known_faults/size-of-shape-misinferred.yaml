fakenpu: 1
description: >-
  The Size of a Shape is the rank, 1, but is inferred as 3. The second device is told that its input has that length.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> {
    shape = Shape(x)
    rank = Size(shape)
    axes = Range(zero, rank, one)
    y = Neg(axes)
  }
devices:
  - {name: first, ops: [Range]}
  - {name: second, ops: [Neg]}
