fakenpu: 1
description: >-
  Two outputs of one step are too small, and the driver tells of one per call. Both grow, and nothing falls
  back.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (int64[1,?] y, float[1,?] z) {
    y = NonZero(x)
    z = Cast<to = 1>(y)
  }
devices:
  - {name: npu, ops: '*', shape_reports: one_at_a_time}
options: {fallback: false, host_cpu: false}
runs:
  - inputs:
      x: {shape: [6], values: [1, 1, 0, 1, 1, 1]}
    expect:
      outputs:
        y: {shape: [1, 5], values: [0, 1, 3, 4, 5]}
        z: {shape: [1, 5], values: [0, 1, 3, 4, 5]}
