fakenpu: 1
description: >-
  ONNX Runtime's own attention operators keep the bounds of their results and of their caches.
model: |
  <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
  g (float[1,T,16] x, float[1,2,P,8] past, float[2,1,2,P,8] both, float[16,48] w, float[48] b)
    => (float[1,T,16] y, float[1,2,?,8] a, float[1,2,?,8] c, float[2,1,2,?,8] d)
    <int64 two = {2}, int32[1] less = {1}>
  {
    m, mk, mv = com.microsoft.MultiHeadAttention<num_heads = 2>(x, x, x, , , , past, past)
    sizes = Shape(mk)
    rows = Gather(sizes, two)
    total = Cast<to = 6>(rows)
    last = Sub(total, less)
    q, qk, qv = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(m, x, x, past, past, last, total)
    p, present = com.microsoft.Attention<num_heads = 2>(q, w, b, , both)
    y = Relu(p)
    a = Relu(mv)
    c = Relu(qk)
    d = Relu(present)
  }
devices: [{name: npu, ops: [Relu], shapes: bounded}]
options: {bounds: 'x[1,1..4,16],past[1,2,1..12,8]'}
expect: {placement: {y: npu, a: npu, c: npu, d: npu}}
runs:
  - inputs:
      x: {shape: [1, 3, 16], seed: 1}
      past: {shape: [1, 2, 5, 8], seed: 2}
      both: {shape: [2, 1, 2, 5, 8], seed: 3}
      w: {shape: [16, 48], seed: 4}
      b: {shape: [48], seed: 5}
    expect:
      outputs: {a: {shape: [1, 2, 8, 8]}, c: {shape: [1, 2, 8, 8]}, d: {shape: [2, 1, 2, 8, 8]}}
