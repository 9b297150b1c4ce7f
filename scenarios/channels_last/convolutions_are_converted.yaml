fakenpu: 1
description: >-
  ONNX Runtime makes the Conv and the MaxPool channels last for this device, and puts transposes round them. It moves the
  last one behind the Neg, where it becomes a second step. The caller still gives and gets channels first.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,1,3] x) => (float[1,2,1,2] y) <float[2,2,1,1] w = {1, 10, -1, 0}> {
    mixed = Conv(x, w)
    pooled = MaxPool<kernel_shape = [1, 2]>(mixed)
    y = Neg(pooled)
  }
devices: [{name: npu, ops: [Conv, MaxPool, Transpose], layout: nhwc}]
expect: {placement: {mixed: npu, pooled: npu, y: cpu}, steps: {npu: 2}}
runs:
  - inputs: {x: {shape: [1, 2, 1, 3], values: [1, 2, 3, 4, 5, 6]}}
    expect: {outputs: {y: {shape: [1, 2, 1, 2], values: [-52, -63, 1, 2]}}}
