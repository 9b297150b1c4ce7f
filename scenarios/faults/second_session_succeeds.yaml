fakenpu: 1
description: >-
  The first compile of the process fails. An application that tries again with a new session succeeds.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) { y = Relu(x) }
devices:
  - {name: npu, ops: [Relu], faults: [{at: compile, kind: error, once: true}]}
options: {fallback: false, earlier_sessions: 1}
expect:
  placement: {y: npu}
