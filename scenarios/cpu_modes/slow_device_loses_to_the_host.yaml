fakenpu: 1
description: >-
  A device that computes more slowly than the host CPU gets nothing while the host is on.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    u = Neg(a)
    y = Add(u, x)
  }
devices:
  - {name: npu, ops: '*', cost: {compute: 2}}
expect:
  steps: {npu: 0, cpu: 1}
