fakenpu: 1
description: It claims a MaxPool with `storage_order` or a second output, even an omitted one, and fails to run it.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,2,2] x) => (float[1,1,1,1] y) {
    y, "" = MaxPool<kernel_shape = [2, 2]>(x)
  }
devices: []
