fakenpu: 1
description: >-
  The disabled device would take the failed step, but a fallback obeys the switches too.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    u = Neg(a)
    y = Add(u, x)
  }
devices:
  - {name: npu, ops: '*', faults: [{at: execute, kind: error}]}
  - {name: reference, kind: cpu, ops: '*'}
options: {cpu_devices: disabled, host_cpu: false}
runs:
  - inputs:
      x: {shape: [3], values: [1, -2, 3]}
    expect: {status: device_failed, message: [npu], fallbacks: 0}
