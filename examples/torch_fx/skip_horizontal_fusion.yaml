fakenpu: 1
description: With skip_horizontal_fusion=True, PyTorch 2.13 makes two groups that wait for each other.
finding:
  property: valid-plan
  message: 'cycle: "y" (group 1, npu) needs "t4" (in no group); "t4" (in no group) needs "t3" (group 0, npu); "y2" (group 0, npu) needs "t" (group 1, npu)'
  grouping:
    - 'npu: t3, y2'
    - 'npu: t, t2, y'
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[?] y, float[?] y2) {
    t = Relu(x)
    t2 = Relu(t)
    t3 = Relu(x)
    t4 = Neg(t3)
    y = Add(t4, t2)
    y2 = Add(t, t3)
  }
devices:
  - {name: npu, ops: [Relu, Add]}
options: {heuristic: external}
runs:
  - inputs:
      x: {shape: [1], values: [1]}
