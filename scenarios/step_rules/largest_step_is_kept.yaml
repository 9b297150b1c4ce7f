fakenpu: 1
description: >-
  A delegate that keeps only its one largest partition. The next device gets what it gives up.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    n = Neg(a)
    b = Relu(n)
    y = Add(b, b)
  }
devices:
  - {name: npu, ops: [Relu, Add], max_partitions: 1}
  - {name: gpu, kind: gpu, ops: [Relu, Neg], cost: {compute: 0.5}}
expect: {placement: {a: gpu, n: gpu, b: npu, y: npu}}
