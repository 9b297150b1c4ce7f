fakenpu: 1
description: A Loop stacks strings by copying their bytes, so that they point into memory which it then frees.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int32[4,2] x) => (int32[3,4,2] y) <int64 turns = {3}, bool go = {1}> {
    lines = Loop(turns, go) <body = b (int64 i, bool c) => (bool c2, string[4,2] text) {
      c2 = Identity(c)
      text = Cast<to = 8>(x)
    }>
    y = Cast<to = 6>(lines)
  }
devices: []
