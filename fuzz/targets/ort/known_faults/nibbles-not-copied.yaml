fakenpu: 1
description: ONNX Runtime inserts a copy of a 4-bit tensor to the device, and then refuses its own node.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int4[1] x) => (float[1] y) <float scale = {1}, int4 zero = {0}> {
    t = DequantizeLinear(x, scale, zero)
    y = Sub(t, t)
  }
devices:
  - {name: npu, nodes: [t], device_memory: true}
