fakenpu: 1
description: A Mul is merged into a Conv in a body, whose weights of 128 bytes lie in the outer graph and are not found.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,32,1] x, int64 n) => (float[?,1,1,1] y)
    <float factor = {2}, float[1,32,1] w = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32}>
  {
    y = Loop(n, "") <
      body = body (int64 i, bool more) => (bool more, float[1,1,1] scaled) {
        t = Conv(x, w)
        scaled = Mul(t, factor)
      }
    >
  }
devices: []
options: {optimize: true}
runs:
  - inputs:
      x: {shape: [1, 32, 1], seed: 1}
      n: {shape: [], values: [1]}
