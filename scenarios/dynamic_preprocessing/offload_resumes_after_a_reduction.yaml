fakenpu: 1
description: >-
  Only the nodes that see the dynamic input stay off the static device; a branch that never sees it is not held
  up.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N,2] x, float[1,2] k) => (float[1,2] y)
    <int64[1] rows = {0}>
  {
    a = Abs(x)
    total = ReduceSum(a, rows)
    b = Neg(k)
    y = Add(total, b)
  }
devices:
  - {name: npu, ops: '*', shapes: static}
expect:
  placement: {a: cpu, total: cpu, b: npu, y: npu}
  steps: {npu: 1, cpu: 1}
runs:
  - inputs:
      x: {shape: [2, 2], values: [1, -2, -3, 4]}
      k: {shape: [1, 2], values: [1, 1]}
    expect:
      outputs:
        y: {shape: [1, 2], values: [3, 5]}
