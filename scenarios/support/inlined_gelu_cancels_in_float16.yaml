fakenpu: 1
description: ONNX Runtime writes a refused FastGelu out in simpler operators. In float16, their 1 + tanh is 0 for -4.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 15, "com.microsoft" : 1]>
  g (float16[2,2] x) => (float16[2,2] y) {
    y = com.microsoft.FastGelu(x)
  }
devices:
  - {name: npu, ops: '*', except: [com.microsoft.FastGelu]}
runs:
  - inputs:
      x: {shape: [2, 2], values: [-2, -3, -4, -5]}
