fakenpu: 1
description: A provider fuses a node in the body of a SequenceMap, which ONNX Runtime then cannot turn into a Loop.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,1] x) => (float[2,1] y) {
    rows = SplitToSequence(x)
    mapped = SequenceMap(rows) <body = b (float[1,1] row) => (float[1,1] minus) { minus = Neg(row) }>
    y = ConcatFromSequence<axis = 0>(mapped)
  }
devices:
  - {name: npu, ops: [Neg]}
