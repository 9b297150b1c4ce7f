fakenpu: 1
description: A Slice with a negative step can take the wrong elements. Here it gives 3 for 2.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3] x) => (float[1] y) <int64[1] start = {1}, int64[1] zero = {0}, int64[1] step = {-2}> {
    y = Slice(x, start, zero, zero, step)
  }
devices: []
runs:
  - inputs: {x: {shape: [3], values: [1, 2, 3]}}
