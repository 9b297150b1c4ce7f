fakenpu: 1
description: DequantizeLinear of rank 1 takes the wrong scales for its blocks. Here it gives 4 for 2.
target: ort
provider: WebGPU
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int8[3] x) => (float[3] y) <float[2] scales = {1, 2}> {
    y = DequantizeLinear<axis = 0, block_size = 2>(x, scales)
  }
devices: []
runs:
  - inputs: {x: {shape: [3], values: [1, 2, 3]}}
