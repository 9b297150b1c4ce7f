fakenpu: 1
description: >-
  The optimiser joins these nodes into a Reshape to [0, 1], where the 0 means "as the input".
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 18]>
  g (float[1,0] x) => (float[0,1] y) <int64[1] last = {-1}> {
    t = Reshape(x, last)
    y = Unsqueeze(t, last)
  }
devices: []
options: {optimize: true}
