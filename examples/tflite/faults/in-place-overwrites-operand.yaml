fakenpu: 1
description: '`t`, `kept` and `row` share one buffer. The second Mul writes over it, though Abs has yet to read `kept`.'
target: tflite
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[1,2] y, float[2] z) <int64[1] axes = {0}> {
    t = Neg(x)
    kept = Mul(t, x)
    row = Unsqueeze(kept, axes)
    product = Mul(row, x)
    y = Neg(product)
    z = Abs(kept)
  }
devices: []
runs:
  - inputs: {x: {shape: [2], values: [2, 3]}}
