fakenpu: 1
description: An output is a constant that no node reads.
target: torch-fx
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y, float[1] anchors) <float[1] anchors = {1}> {
    y = Relu(x)
  }
devices:
  - {name: npu, ops: [Relu]}
options: {partitioner: split-module-ordered}
