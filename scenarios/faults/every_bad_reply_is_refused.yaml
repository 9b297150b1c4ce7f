fakenpu: 1
description: >-
  Each run gets another form of bad reply, and the message says what was wrong with it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,N] x) => (float[2,N] y) { y = Relu(x) }
devices:
  - name: npu
    ops: [Relu]
    faults:
      - {at: execute, kind: bad_reply, call: 1, form: no_shape}
      - {at: execute, kind: bad_reply, call: 2, form: negative_size}
      - {at: execute, kind: bad_reply, call: 3, form: overflowing_size}
      - {at: execute, kind: bad_reply, call: 4, form: huge_rank}
      - {at: execute, kind: bad_reply, call: 5, form: wrong_rank}
      - {at: execute, kind: bad_reply, call: 6, form: size_too_low}
      - {at: execute, kind: bad_reply, call: 7, form: size_too_high}
      - {at: execute, kind: bad_reply, call: 8, form: past_buffer}
      - {at: execute, kind: bad_reply, call: 9, form: short_after_success}
      - {at: execute, kind: bad_reply, call: 10, form: short_unflagged}
      - {at: execute, kind: bad_reply, call: 11, form: short_but_fits}
      - {at: execute, kind: bad_reply, call: 12, form: short_with_overflow}
      - {at: execute, kind: bad_reply, call: 13, form: short_with_wrong_rank}
      - {at: execute, kind: bad_reply, call: 14, form: failure_with_status_ok}
options: {fallback: false}
runs:
  - {inputs: &x {x: {shape: [2, 1], seed: 1}}, expect: {status: bad_driver_reply, message: has no shape}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: impossible shape}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: impossible shape}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: impossible shape}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: the model says}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: the model says}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: the model says}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: said to fit}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: after a success}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: not which}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: said not to fit}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: impossible shape}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: the model says}}
  - {inputs: *x, expect: {status: bad_driver_reply, message: the status ok}}
  - {inputs: *x, expect: {status: ok}}
