fakenpu: 1
description: >-
  Above 2048, float16 has only even numbers. The device loses the 1 at each Add, also inside one step, and the CPU
  does not. What is folded keeps float32 until the device reads it.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] on_npu, float[1] on_cpu, float[1] folded) <float[1] one = {1}, float[1] big = {2048}> {
    once = Add(x, one)
    on_npu = Add(once, one)
    minus_one = Neg(one)
    on_cpu = Sub(on_npu, minus_one)
    folded = Add(big, one)
  }
devices: [{name: npu, ops: [Add], precision: float16}]
options: {optimize: true}  # ONNX Runtime folds only then
runs:
  - inputs: {x: {shape: [1], values: [2048]}}
    expect:
      outputs:
        on_npu: {shape: [1], values: [2048]}
        on_cpu: {shape: [1], values: [2049]}
        folded: {shape: [1], values: [2049]}
