# shellcheck shell=bash disable=SC2154  # ci/runtimes sets the variables
node=$FAKENPU_BUILD/node
PATH=$prefix/bin:$PATH npm install --silent --ignore-scripts --prefix "$node" onnxruntime-node@1.31.1
python=$(ci/environment python)/bin/python
export WEBGPU_LIBRARY=$node/node_modules/onnxruntime-node/bin/napi-v6/linux/x64/libonnxruntime.so.1
export LD_LIBRARY_PATH=$prefix/lib VK_ICD_FILENAMES=$prefix/share/vulkan/icd.d/lvp_icd.x86_64.json
"$python" -m pytest -q -p no:cacheprovider fuzz/targets/ort/webgpu
"$FAKENPU_BUILD/bin/fakenpu" fuzz --ort-lib "$WEBGPU_LIBRARY" --ep WebGPU --seed 1 --cases 200 --out "$out"
