fakenpu: 1
description: It claims a Resize of rank 1, or above 5, and fails to run it.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[4] y) <int64[1] sizes = {4}> {
    y = Resize(x, "", "", sizes)
  }
devices: []
