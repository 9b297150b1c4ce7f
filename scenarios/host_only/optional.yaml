fakenpu: 1
description: >
  An If gives an optional that holds a tensor, or one that is empty.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (optional(float[2]) bias, bool wanted) => (optional(float[2]) y, bool has) {
    b = OptionalGetElement(bias)
    a = Neg(b)
    y = If(wanted) <
      then_branch = yes () => (optional(float[2]) full) { full = Optional(a) },
      else_branch = no () => (optional(float[2]) empty) { empty = Optional<type = float[2]>() }
    >
    has = OptionalHasElement(y)
  }
devices: [{name: npu, ops: "*", shapes: static}]
expect: {placement: {b: cpu, a: npu, has: cpu}}
runs:
  - inputs: {bias: {items: [{shape: [2], values: [1, 2]}]}, wanted: {shape: [], values: [true]}}
    expect: {outputs: {y: {items: [{shape: [2], values: [-1, -2]}]}, has: {shape: [], values: [true]}}}
  - inputs: {bias: {items: [{shape: [2], values: [1, 2]}]}, wanted: {shape: [], values: [false]}}
    expect: {outputs: {y: {items: []}, has: {shape: [], values: [false]}}}
