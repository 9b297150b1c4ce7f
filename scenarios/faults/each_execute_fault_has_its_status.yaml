fakenpu: 1
description: >-
  With fallback off, each kind of fault gives its own status, and none spoils the run after it until the device
  dies.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) { y = Relu(x) }
devices:
  - name: npu
    ops: '*'
    faults:
      - {at: execute, kind: timeout, call: 1}
      - {at: execute, kind: bad_reply, call: 2}
      - {at: execute, kind: never_enough, call: 3}
      - {at: execute, kind: dead, call: 5}
options: {fallback: false}
runs:
  - {inputs: {x: {shape: [3], seed: 1}}, expect: {status: timeout}}
  - {inputs: {x: {shape: [3], seed: 1}}, expect: {status: bad_driver_reply}}
  - {inputs: {x: {shape: [3], seed: 1}}, expect: {status: bad_driver_reply}}
  - {inputs: {x: {shape: [3], seed: 1}}, expect: {status: ok}}
  - {inputs: {x: {shape: [3], seed: 1}}, expect: {status: device_failed}}
  - {inputs: {x: {shape: [3], seed: 1}}, expect: {status: device_failed}}
