fakenpu: 1
description: >-
  NNAPI's provider takes nothing that depends on a NonMaxSuppression, even where the shapes are fixed again.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,2,4] boxes, float[1,1,2] logits) => (float y) <int64[1] most = {2}> {
    scores = Relu(logits)
    picked = NonMaxSuppression(boxes, scores, most)
    count = Size(picked)
    number = Cast<to = 1>(count)
    y = Sqrt(number)
  }
devices: [{profile: nnapi}]
expect: {placement: {scores: nnapi, y: cpu}}
