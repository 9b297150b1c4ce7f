fakenpu: 1
description: >-
  The driver never says what it needs, yet the caller still learns the shape.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (int64[1,?] y, float[1,?] z) {
    y = NonZero(x)
    z = Cast<to = 1>(y)
  }
devices:
  - {name: npu, ops: '*', shape_reports: none}
runs:
  - inputs:
      x: {shape: [5], values: [1, 1, 1, 1, 1]}
    output_capacity: {y: 0}
    expect:
      status: output_too_small
      message: ['"y"', '40']
      fallbacks: 0
      outputs:
        y: {shape: [1, 5]}
