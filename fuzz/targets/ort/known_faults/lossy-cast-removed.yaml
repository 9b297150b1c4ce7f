fakenpu: 1
description: A Cast to an integer is dropped before a Cast to bool, so 0.5 becomes true.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (bool[1] y) {
    t = Cast<to = 7>(x)
    y = Cast<to = 9>(t)
  }
devices: []
runs:
  - inputs:
      x: {shape: [1], values: [0.5]}
