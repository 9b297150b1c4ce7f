fakenpu: 1
description: >
  A Loop collects tensors of growing size in a sequence. The device takes the arithmetic inside.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int64 n, float[1] x) => (float[?] y) <bool go = {1}> {
    none = SequenceEmpty()
    all, last = Loop(n, go, none, x) <body =
      b (int64 i, bool c, seq(float[?]) s, float[?] t) => (bool c2, seq(float[?]) s2, float[?] t2) {
        c2 = Identity(c)
        minus = Neg(t)
        s2 = SequenceInsert(s, minus)
        t2 = Concat<axis = 0>(t, minus)
      }>
    y = ConcatFromSequence<axis = 0>(all)
  }
devices: [{name: npu, ops: [Neg, SequenceInsert]}]
expect: {placement: {minus: npu, s2: cpu}}
runs:
  - inputs: {n: {shape: [], values: [2]}, x: {shape: [1], values: [5]}}
    expect: {outputs: {y: {shape: [3], values: [-5, -5, 5]}}}
  - inputs: {n: {shape: [], values: [0]}, x: {shape: [1], values: [5]}}
    expect: {status: invalid_input}
