fakenpu: 1
description: >-
  A Loop that a device took whole is one step, and moves to the host CPU as one.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x, int64 n) => (float[?] y, float[?,1] trail) {
    y, trail = Loop(n, , x) <
      body = grow (int64 i, bool c, float[?] state) => (bool again, float[?] longer, float[1] last) {
        again = Identity(c)
        last = Neg(x)
        longer = Concat<axis = 0>(state, last)
      }
    >
  }
devices:
  - {name: npu, ops: '*', control_flow: whole, faults: [{at: execute, kind: dead}]}
expect:
  steps: {npu: 1, cpu: 0}
runs:
  - inputs:
      x: {shape: [1], values: [5]}
      n: {shape: [], values: [2]}
    expect:
      fallbacks: 1
      outputs:
        y: {shape: [3], values: [5, -5, -5]}
