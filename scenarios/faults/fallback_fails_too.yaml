fakenpu: 1
description: >-
  The step moves to a second device, which cannot compile it, and on to the host CPU. That is one fallback, and
  the failed compile is not tried again.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    u = Neg(a)
    y = Add(u, x)
  }
devices:
  - {name: npu, ops: '*', faults: [{at: execute, kind: timeout}]}
  - {name: gpu, kind: gpu, ops: '*', faults: [{at: compile, kind: bad_reply}]}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect:
      fallbacks: 1
      outputs:
        y: {shape: [3], values: [0, -2, 0]}
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect:
      fallbacks: 1
      outputs:
        y: {shape: [3], values: [0, -2, 0]}
