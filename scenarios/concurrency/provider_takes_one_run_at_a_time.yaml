fakenpu: 1
description: >-
  A provider says that it cannot take concurrent runs, so ONNX Runtime must hold the second run back.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    a = Relu(x)
    b = Neg(a)
    y = Add(b, x)
  }
devices:
  - {name: npu, ops: [Relu, Add], concurrent_runs: false}
runs:
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {status: ok, outputs: {y: {shape: [2], values: [0, -2]}}}
  - concurrent: true
    inputs: {x: {shape: [3], values: [-3, 4, -5]}}
    expect: {status: ok, outputs: {y: {shape: [3], values: [-3, 0, -5]}}}
