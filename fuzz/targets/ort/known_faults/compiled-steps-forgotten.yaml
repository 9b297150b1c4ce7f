fakenpu: 1
description: >-
  The provider compiles a second time once HardSwish is inlined, and the EPContext nodes of the first time are forgotten.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    t = Relu(x)
    y = HardSwish(t)
  }
devices:
  - {name: npu, ops: '*', except: [HardSwish]}
options: {reload: embedded}
