fakenpu: 1
description: >-
  With the host CPU off, out_of_bounds: cpu has nowhere to send a run.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) { y = Relu(x) }
devices:
  - {name: npu, ops: '*', shapes: bounded}
options: {bounds: 'x[1..2]', out_of_bounds: cpu, host_cpu: false}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect: {status: out_of_bounds, message: ['"x"', axis 0, '3', 1..2]}
