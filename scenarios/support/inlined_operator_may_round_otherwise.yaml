fakenpu: 1
description: ONNX Runtime writes a refused HardSwish out as HardSigmoid and Mul, which may differ from it in the last bit.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 15]>
  g (float[1] x) => (float[1] y) {
    y = HardSwish(x)
  }
devices:
  - {name: npu, ops: '*', except: [HardSwish]}
runs:
  - inputs:
      x: {shape: [1], values: [-2.25]}
