fakenpu: 1
description: >
  ONNX Runtime keeps a Scan on its CPU, and offers the nodes of its body. A device that stops at a Scan takes nothing
  that follows it.
target: ort
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[3,2] x) => (float[3,2] y) {
    rows = Scan(x) <num_scan_inputs = 1, body = b (float[2] row) => (float[2] minus) { minus = Neg(row) }>
    y = Relu(rows)
  }
devices: [{name: npu, ops: "*", stops_at: [Scan]}]
expect: {placement: {minus: npu, rows: cpu, y: cpu}}
