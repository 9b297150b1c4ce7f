fakenpu: 1
description: >
  For a device that wants channels last, ONNX Runtime takes the Shape before the Transpose, and reorders it with a Gather
  on the CPU. The device must keep the nodes that it claimed, though they now form steps that are too small for it.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,1,2] x) => (float[2,1,1,1] y) {
    t = Transpose<perm = [3, 0, 2, 1]>(x)
    sizes = Shape(t)
    same = Identity(sizes)
    y = Reshape(t, same)
  }
devices:
  - {name: npu, ops: [Shape, Identity, Reshape], min_partition_nodes: 3, layout: nhwc}
expect: {placement: {sizes: npu, y: npu}}
