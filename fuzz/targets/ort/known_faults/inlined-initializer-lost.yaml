fakenpu: 1
description: >-
  The optimiser inlines the branch of a constant If, and loses the elements of its initializer of 128 bytes.
  With a Neg after the If, it would read freed memory instead of failing.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g () => (double[?] y) <bool c = {1}> {
    y = If(c) <
      then_branch = yes () => (double[16] a) <double[16] a = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}> {},
      else_branch = no () => (double[1] b) <double[1] b = {1}> {}
    >
  }
devices: []
options: {optimize: true}
