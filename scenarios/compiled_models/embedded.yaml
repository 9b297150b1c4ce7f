fakenpu: 1
description: >-
  The runs go to a second session, which loads both steps from the compiled model and compiles nothing.
  The weight, and a node that nothing reads, are inside a saved step.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) <float[1] w = {3}> {
    scaled = Mul(x, w)
    unread = Mul(scaled, scaled)
    size = Abs(scaled)
    y = Neg(size)
  }
devices: [{name: npu, ops: [Mul, Neg]}]
options: {reload: embedded}
expect: {placement: {scaled: npu, unread: npu, size: cpu, y: npu}, steps: {npu: 2}}
runs:
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {outputs: {y: {shape: [2], values: [-3, -6]}}}
