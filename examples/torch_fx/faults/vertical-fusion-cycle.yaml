fakenpu: 1
description: Two partitions wait for each other, one of them through the Neg.
target: torch-fx
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y, float[1] y2) {
    t = Relu(x)
    t2 = Relu(t)
    t3 = Relu(x)
    t4 = Neg(t3)
    y = Add(t4, t2)
    y2 = Add(t, t3)
  }
devices:
  - {name: npu, ops: [Relu, Add]}
options: {partitioner: capability-vertical}
