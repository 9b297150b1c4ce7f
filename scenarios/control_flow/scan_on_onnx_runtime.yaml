fakenpu: 1
description: >
  ONNX Runtime keeps a Scan on its CPU, and offers the nodes of its body, which this device rounds. As it stops at a
  Scan, it takes nothing that follows one.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3,2] x) => (float[3,2] y) {
    rows = Scan(x) <num_scan_inputs = 1, body = b (float[2] row) => (float[2] minus) { minus = Neg(row) }>
    y = Relu(rows)
  }
devices: [{name: npu, ops: "*", stops_at: [Scan], precision: float16}]
expect: {placement: {minus: npu, rows: cpu, y: cpu}}
runs:
  - inputs: {x: {shape: [3, 2], values: [-1.1, 2.2, -3.3, 4.4, -5.5, 6.6]}}
