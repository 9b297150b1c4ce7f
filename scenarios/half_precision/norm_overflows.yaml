fakenpu: 1
description: >-
  A float32 norm on a device that computes in float16. 400 squared overflows, so it gives 0, 0 and not 1, -1.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2] x) => (float[1,2] y) <int64[1] last = {-1}> {
    square = Mul(x, x)
    variance = ReduceMean(square, last)
    deviation = Sqrt(variance)
    y = Div(x, deviation)
  }
devices: [{profile: qnn-htp}]
runs:
  - inputs: {x: {shape: [1, 2], values: [400, -400]}}
    expect: {outputs: {y: {shape: [1, 2], values: [0, 0]}}}
  - inputs: {x: {shape: [1, 2], values: [200, -200]}}
    expect: {outputs: {y: {shape: [1, 2], values: [1, -1]}}}
