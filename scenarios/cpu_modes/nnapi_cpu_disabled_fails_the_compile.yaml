fakenpu: 1
description: >-
  What NNAPI_FLAG_CPU_DISABLED does in ONNX Runtime. The provider claims Neg from its own table, no accelerator takes
  it, and NNAPI may not use its CPU, so the session fails. In cpu_device_disabled.yaml, Neg moves to the host instead.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[3] y) {
    a = Relu(x)
    odd_one = Neg(a)
    y = Add(odd_one, x)
  }
devices:
  - {profile: nnapi, faults: [{at: compile, kind: error, op: Neg}]}
options: {fallback: false}
expect:
  status: compile_failed
  message: [nnapi]
