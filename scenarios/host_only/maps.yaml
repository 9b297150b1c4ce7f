fakenpu: 1
description: >
  A classifier as scikit-learn's converter writes it: a map of features in, and a map of scores out for each row.
model: |
  <ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 1]>
  g (map(string, float) features) => (seq(map(int64, float)) scores) {
    row = ai.onnx.ml.DictVectorizer<string_vocabulary = ["age", "height"]>(features)
    score = Neg(row)
    scores = ai.onnx.ml.ZipMap<classlabels_int64s = [3, 7]>(score)
  }
devices: [{name: npu, ops: "*"}]
expect: {placement: {row: cpu, score: npu, scores: cpu}}
runs:
  - inputs: {features: {items: [{shape: [2], values: [height, age]}, {shape: [2], values: [2, 40]}]}}
    expect:
      outputs:
        scores: {items: [{items: [{shape: [2], values: [3, 7]}, {shape: [2], values: [-40, -2]}]}]}
