fakenpu: 1
description: Fibonacci. The old `p` becomes the new `q`, but by then the new `p` is in its place.
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] a, float[3] b) => (float[3] y, float[3] z) <int64 n = {3}> {
    y, z = Loop(n, "", a, b) <
      body = body (int64 i, bool c, float[3] p, float[3] q) => (bool c, float[3] s, float[3] p) { s = Add(p, q) }
    >
  }
devices: []
runs:
  - inputs: {a: {shape: [3], values: [1, 2, 3]}, b: {shape: [3], values: [10, 20, 30]}}
