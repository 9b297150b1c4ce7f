fakenpu: 1
description: >-
  The optimiser folds a node that omits an optional output, and looks for that output's value.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g () => (int64[1] y) <float[1] c = {1}> {
    t, "", y = Unique(c)
  }
devices: []
options: {optimize: true}
