fakenpu: 1
description: The optimiser converts a float16 default to float32 as if it were a constant, and crashes.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float16[1] x, float16[1] divisor) => (float16[1] y) <float16[1] divisor = {15360}> {
    y = Div(x, divisor)
  }
devices: []
options: {optimize: true}
