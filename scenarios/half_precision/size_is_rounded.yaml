fakenpu: 1
description: >-
  A size that is cast to float32 on a device in float16 is rounded like any other number, whatever was inferred of it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[1] y) {
    size = Shape(x)
    y = Cast<to = 1>(size)
  }
devices: [{name: npu, ops: "*", precision: float16}]
options: {bounds: "x[2049..2050]"}
runs:
  - inputs: {x: {shape: [2049], seed: 1}}
    expect: {outputs: {y: {shape: [1], values: [2048]}}}
