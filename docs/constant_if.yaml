fakenpu: 1
description: With optimisation on, ONNX Runtime returns uninitialised memory for this model.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g () => (float[2,4,?] y)
    <bool c = {0}>
  {
    t = If(c) <
      then_branch = body1 () => (float[2,4,2] c2)
        <float[2,4,2] c2 = {3, 3.25, 2.5, 2.75, 1.75, 1.5, 2.25, 2, 0.75, 0.5, 1.25, 1, -0.75, -0.5,
          -0.25, 0.25}>
      {
      },
      else_branch = body2 () => (float[2,4,4] c3)
        <float[2,4,4] c3 = {2.25, 0.5, 2, 3.5, 1.75, 0.25, 1, 4, 2.25, 0.75, 2.5, 3.25, 3.25, 0.25, 3,
          3.5, 1.75, 1, 1.5, 3, 1.25, 0.75, 1.5, 3.75, 2.75, 1.25, 2, 3.75, 2.75, 0.5, 2.5, 4}>
      {
      }
    >
    y = Relu(t)
  }
devices: []
options: {optimize: true}
runs:
  - inputs: {}
