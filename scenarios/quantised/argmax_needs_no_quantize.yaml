fakenpu: 1
description: >-
  ArgMax and comparisons give no floats, so their groups end without a QuantizeLinear. A device that has only integers
  takes them, but not a comparison with a float32 operand.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (uint8[3] a, uint8[3] b, float[3] limit) => (int64[1] best, bool[3] less, bool[3] mixed) <float s = {0.5}> {
    da = DequantizeLinear(a, s)
    db = DequantizeLinear(b, s)
    best = ArgMax(da)
    less = Less(da, db)
    mixed = Less(db, limit)
  }
devices: [{name: npu, ops: '*', dtypes: [uint8, int64, bool]}]
expect: {placement: {best: npu, less: npu, mixed: cpu}}
runs:
  - inputs:
      a: {shape: [3], values: [1, 9, 4]}
      b: {shape: [3], values: [2, 2, 8]}
      limit: {shape: [3], values: [2, 2, 2]}
    expect:
      outputs:
        best: {shape: [1], values: [1]}
        less: {shape: [3], values: [true, false, true]}
        mixed: {shape: [3], values: [true, true, false]}
