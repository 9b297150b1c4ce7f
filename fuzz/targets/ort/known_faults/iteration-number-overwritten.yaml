fakenpu: 1
description: >-
  A Loop collects its iteration numbers, and gives [3, 3, 3] for [0, 1, 2].
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g () => (int64[?] y) <int64 n = {3}> {
    y = Loop(n, "") <body = step (int64 i, bool go) => (bool go, int64 i) {}>
  }
devices: []
