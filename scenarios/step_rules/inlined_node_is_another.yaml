fakenpu: 1
description: >-
  The device takes no lone Mish, so ONNX Runtime replaces it by its function. The Mul that then writes y has the label
  of the Mish, and the device may take it alone.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) {
    y = Mish(x)
  }
devices: [{name: npu, nodes: [y], not_alone: [Mish]}]
expect: {steps: {npu: 1}}
