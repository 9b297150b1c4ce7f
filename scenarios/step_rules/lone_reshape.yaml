fakenpu: 1
description: >-
  NNAPI would only copy the data for a Reshape on its own, so its provider leaves that to the CPU. With a Relu, it
  takes one.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,2] x) => (float[2,2] y) <int64[1] flat = {4}, int64[2] square = {2, 2}> {
    lone = Reshape(x, flat)
    sign = Sign(lone)
    back = Reshape(sign, square)
    y = Relu(back)
  }
devices: [{profile: nnapi}]
expect: {placement: {lone: cpu, sign: cpu, back: nnapi, y: nnapi}}
