fakenpu: 1
description: >-
  The state grows in each iteration, and the device fails in the second. No iterations give an empty stack; too
  many, a timeout.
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
  - {name: npu, ops: '*', faults: [{at: execute, kind: error, call: 2}]}
options: {max_loop_iterations: 10}
expect:
  placement: {longer: npu}
runs:
  - inputs:
      x: {shape: [1], values: [5]}
      n: {shape: [], values: [2]}
    expect:
      fallbacks: 1
      outputs:
        y: {shape: [3], values: [5, -5, -5]}
        trail: {shape: [2, 1], values: [-5, -5]}
  - inputs:
      x: {shape: [1], values: [5]}
      n: {shape: [], values: [0]}
    expect:
      outputs:
        y: {shape: [1], values: [5]}
        trail: {shape: [0, 1]}
  - inputs:
      x: {shape: [1], values: [5]}
      n: {shape: [], values: [11]}
    expect:
      status: timeout
      message: [loop iterations]
