fakenpu: 1
description: >-
  Bounds on batch and width survive a convolution, a pool and a Shape-Gather-Concat-Reshape chain.
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N,1,4,W] x) => (float[N,?] y)
    <float[2,1,3,3] w = {1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0}, int64[1] first = {0}, int64[1] rest = {-1}>
  {
    c = Conv<pads = [1, 1, 1, 1]>(x, w)
    p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(c)
    s = Shape(p)
    batch = Gather(s, first)
    target = Concat<axis = 0>(batch, rest)
    flat = Reshape(p, target)
    y = Relu(flat)
  }
devices:
  - {name: npu, ops: '*', shapes: bounded}
options: {bounds: 'x[1..2,1,4,4..8]', host_cpu: false}
expect:
  steps: {npu: 1}
runs:
  - inputs:
      x: {shape: [2, 1, 4, 7], seed: 1}
    expect:
      outputs:
        y: {shape: [2, 12]}
