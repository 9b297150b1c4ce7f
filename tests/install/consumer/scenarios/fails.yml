fakenpu: 1
description: The expected value is wrong on purpose.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    y = Neg(x)
  }
runs:
  - inputs:
      x: {shape: [1], values: [1]}
    expect:
      outputs:
        y: {shape: [1], values: [1]}
