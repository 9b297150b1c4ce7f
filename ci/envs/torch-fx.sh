# shellcheck shell=bash disable=SC2154  # ci/runtimes sets the variables
"$prefix/bin/python" -m pytest -q -p no:cacheprovider tests/torch_fx
"$FAKENPU_BUILD/bin/fakenpu" fuzz --target torch-fx --python "$prefix/bin/python" --seed 1 --cases 1000 --out "$out"
