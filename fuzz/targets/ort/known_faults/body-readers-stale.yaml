fakenpu: 1
description: The first provider fuses a node of a body. The change to channels last for the second still counts it as a reader.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,2] x) => (float[1,1,2] y, float[?,1,1,2] z) <int64 once = {1}, float[1,1,1] w = {2}> {
    y, z = Loop(once, "", x) <
      body = body (int64 i, bool more, float[1,1,2] state) => (bool more, float[1,1,2] next, float[1,1,2] t) {
        t = Conv(state, w)
        next = Relu(state)
      }
    >
  }
devices:
  - {name: first, ops: [Relu]}
  - {name: second, ops: [Conv], layout: nhwc}
