fakenpu: 1
description: >-
  A step of one node is too small for this device.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    n = Neg(a)
    b = Relu(n)
    y = Add(b, b)
  }
devices: [{name: npu, ops: [Relu, Add], min_partition_nodes: 2}]
expect: {placement: {a: cpu, b: npu, y: npu}}
