fakenpu: 1
description: Once the optimiser has changed a body, the compiled model has each of its initializers twice, and does not load.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1] x) => (float[1] y) <bool go = {1}> {
    t = Neg(x)
    y = Loop("", go, t) <
      body = step (int64 i, bool more, float[1] s) => (bool stop, float[1] one) <float[1] one = {1}, bool stop = {0}> {}
    >
  }
devices: [{name: npu, ops: [Neg]}]
options: {optimize: true, reload: embedded}
