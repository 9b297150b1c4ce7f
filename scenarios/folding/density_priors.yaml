fakenpu: 1
description: >-
  One cell of 8 by 8 with density 2 has four boxes of size 4, one in each quarter.
model: |
  <ir_version: 10, opset_import: ["" : 21, "ssd" : 1]>
  g (float[1,1,1,1] feature, float[1,1,8,8] image) => (float[4,4] priors) {
    p, v = ssd.DensityPriorBox<fixed_sizes = [4.0], fixed_ratios = [1.0], densities = [2],
      variances = [0.1, 0.1, 0.2, 0.2]>(feature, image)
    priors = Flatten<axis = 3>(p)
  }
devices:
  - {name: npu, ops: [Relu]}
options: {host_cpu: false}
expect:
  folded: [p, priors]
runs:
  - inputs:
      feature: {shape: [1, 1, 1, 1], seed: 1}
      image: {shape: [1, 1, 8, 8], seed: 1}
    expect:
      outputs:
        priors: {shape: [4, 4], values: [0, 0, 0.5, 0.5, 0.5, 0, 1, 0.5, 0, 0.5, 0.5, 1, 0.5, 0.5, 1, 1]}
