fakenpu: 1
description: The optimiser folds an Optional of a constant, and has no way to free the result.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g () => (float[1] y) <float[1] c = {1}> {
    held = Optional(c)
    y = OptionalGetElement(held)
  }
devices: []
options: {optimize: true}
