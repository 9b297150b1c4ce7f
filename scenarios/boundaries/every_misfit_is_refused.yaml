fakenpu: 1
description: >-
  Each run contradicts the model in another way, and none reaches a device.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N,2] a, float[N,2] b) => (float[N,2] y) { y = Add(a, b) }
devices:
  - {name: npu, ops: [Add]}
runs:
  - inputs: &fitting {a: &one {shape: [1, 2], seed: 1}, b: *one}
  - inputs: {a: *one}
    expect: {status: invalid_input, message: is missing}
  - inputs: {a: *one, b: {dtype: int32, shape: [1, 2], seed: 1}}
    expect: {status: invalid_input, message: has type int32}
  - inputs: {a: *one, b: {shape: [2], seed: 1}}
    expect: {status: invalid_input, message: has rank 1}
  - inputs: {a: *one, b: {shape: [1, 1], seed: 1}}
    expect: {status: invalid_input, message: axis 1 is 1}
  - inputs: {a: *one, b: {shape: [3, 2], seed: 1}}
    expect: {status: invalid_input, message: its dimension N}
  - inputs: *fitting
    extra_inputs: {b: *one}
    expect: {status: invalid_input, message: given twice}
  - inputs: *fitting
    extra_inputs: {c: *one}
    expect: {status: invalid_input, message: has no input}
  - inputs: *fitting
    extra_outputs: {z: 8}
    expect: {status: invalid_input, message: has no output}
