fakenpu: 1
description: >-
  Both steps of the first device fail to compile. The second claims their nodes, but takes over only the larger.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    n = Neg(a)
    b = Relu(n)
    y = Add(b, b)
  }
devices:
  - {name: npu, ops: [Relu, Add], faults: [{at: compile, kind: error}]}
  - {name: gpu, kind: gpu, ops: [Relu, Add], cost: {compute: 0.5}, min_partition_nodes: 2}
expect: {placement: {a: cpu, b: gpu, y: gpu}}
