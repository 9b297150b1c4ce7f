"""Cases per CPU-second with `--ep WebGPU`, beside the sessions that the runtime alone creates and runs once.

Usage: webgpu_rate.py FAKENPU NODE_MODULES, in the environment that docs/onnxruntime.md sets up for WebGPU
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

COUNT, NODES = 60, 20
OPERANDS = {"Abs": 1, "Add": 2, "Mul": 2, "Neg": 1, "Relu": 1, "Sub": 2}

# The first model pays for the start of the device.
ALONE = """
const ort = require("onnxruntime-node");
(async () => {
  let start;
  for (const model of process.argv.slice(1)) {
    const options = {executionProviders: ["webgpu"], graphOptimizationLevel: "disabled", intraOpNumThreads: 1};
    const session = await ort.InferenceSession.create(model, options);
    await session.run({t0: new ort.Tensor("float32", [1, 2, 3, 4, 5, 6], [2, 3])});
    await session.release();
    start ??= process.cpuUsage();
  }
  const {user, system} = process.cpuUsage(start);
  console.log((user + system) / 1e6);
})();
"""


def random_model(rng: random.Random) -> onnx.ModelProto:
    lines = []
    for i in range(NODES):
        op = rng.choice(list(OPERANDS))
        lines.append(f"t{i + 1} = {op}({', '.join([f't{i}', f't{rng.randint(0, i)}'][: OPERANDS[op]])})")
    graph = f"g (float[2,3] t0) => (float[2,3] t{NODES}) {{ {' '.join(lines)} }}"
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]> ' + graph)


def main() -> None:
    program, modules = sys.argv[1], Path(sys.argv[2]).resolve()
    library = modules / "onnxruntime-node/bin/napi-v6/linux/x64/libonnxruntime.so.1"
    with tempfile.TemporaryDirectory() as folder:
        models = [f"{folder}/{i}.onnx" for i in range(COUNT + 1)]
        for seed, path in enumerate(models):
            onnx.save(random_model(random.Random(seed)), path)
        variables = os.environ | {"NODE_PATH": str(modules), "ORT_DISABLE_TELEMETRY": "1"}
        seconds = float(subprocess.check_output(["node", "-e", ALONE, *models], env=variables))
        print(f"alone: {COUNT / seconds:.1f} sessions per CPU-second")
        flags = f"--ep WebGPU --seed 1 --jobs 1 --cases {COUNT} --nodes {NODES}..{NODES} --json".split()
        command = [program, "fuzz", "--ort-lib", str(library), "--ops", ",".join(OPERANDS), "--out", folder, *flags]
        report = json.loads(subprocess.check_output(command))
        print(f"fuzz: {report['cases'] / report['cpu_seconds']:.1f} cases per CPU-second")


if __name__ == "__main__":
    main()
