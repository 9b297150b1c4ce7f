fakenpu: 1
description: In a compiled model a default is a constant. The CPU kernel of Attention then packs it, and may differ in the last bit.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
  g (float[1,1,24] x, float[1,1,2,8] x2, float[8,24] x3, float[2,1,1,1,8] x4) => (float[1,1,8] y)
    <int32[1] c = {1}, int32 c2 = {2}, float[8,24] x3 = {-2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1, 2, 3, 4,
      -3, -2, -1, 1, 2, 3, 4, -3, -2, -1, 1}, float[24] c3 = {3, 3.25, 2.5, 2.75, 1.75, 1.5, 2.25, 2,
      0.75, 0.5, 1.25, 1, -0.75, -0.5, -0.25, 0.25, -1.75, -1.5, -1.25, -1, -2, -2.25, -2.5, -2.75}>
  {
    t, t2, t3 = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>(x, "", "", x2, x2,
        c, c2)
    y, t4 = com.microsoft.Attention<num_heads = 1>(t, x3, c3, "", x4)
  }
devices:
  - {name: npu, ops: '*', except: [com.microsoft.Attention]}
options: {reload: embedded}
runs:
  - inputs:
      x: {shape: [1, 1, 24], seed: 1}
      x2: {shape: [1, 1, 2, 8], seed: 1}
      x4: {shape: [2, 1, 1, 1, 8], seed: 1}
