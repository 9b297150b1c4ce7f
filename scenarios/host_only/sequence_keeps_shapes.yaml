fakenpu: 1
description: >
  The items of a sequence keep their shapes, so a device that needs fixed ones takes what comes out of it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (seq(float[2]) given, float[2,2] x) => (float[2] y, seq(float[2]) rest) <int64 last = {-1}, int64 zero = {0}> {
    rows = SplitToSequence<keepdims = 0>(x)
    a = SequenceAt(rows, last)
    b = SequenceAt(given, zero)
    y = Add(a, b)
    shorter = SequenceErase(given, zero)
    rest = SequenceInsert(shorter, y, zero)
  }
devices: [{name: npu, ops: "*", shapes: static}]
expect: {placement: {rows: cpu, a: cpu, y: npu, rest: cpu}}
runs:
  - inputs:
      given: {items: [{shape: [2], values: [10, 20]}, {shape: [2], values: [7, 8]}]}
      x: {shape: [2, 2], values: [1, 2, 3, 4]}
    expect:
      outputs:
        y: {shape: [2], values: [13, 24]}
        rest: {items: [{shape: [2], values: [13, 24]}, {shape: [2], values: [7, 8]}]}
