fakenpu: 1
description: It claims a Resize with `antialias`, and fails to run it.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,1,4] x) => (float[1,1,1,2] y) <int64[4] sizes = {1, 1, 1, 2}> {
    y = Resize<mode = "linear", antialias = 1>(x, "", "", sizes)
  }
devices: []
