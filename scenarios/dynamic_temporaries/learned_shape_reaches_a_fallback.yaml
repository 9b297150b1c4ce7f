fakenpu: 1
description: >-
  The reader of a value of unknown shape fails. The host CPU gets the shape that the first device reported.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (int64[1,?] y, float[1,?] z) {
    y = NonZero(x)
    z = Cast<to = 1>(y)
  }
devices:
  - {name: a, ops: [NonZero], shape_reports: none}
  - {name: b, ops: [Cast], faults: [{at: execute, kind: error}]}
runs:
  - inputs:
      x: {shape: [4], values: [1, 0, 1, 1]}
    expect:
      fallbacks: 1
      outputs:
        z: {shape: [1, 3], values: [0, 2, 3]}
