# shellcheck shell=bash disable=SC2154  # ci/runtimes sets the variables
export FAKENPU_MEDIAPIPE=$FAKENPU_BUILD/mediapipe
if [[ ! -d $FAKENPU_MEDIAPIPE ]]; then
  command -v npm >/dev/null || PATH=$PATH:$(ci/environment webgpu)/bin
  fetched=$(mktemp -d "$FAKENPU_MEDIAPIPE.XXXXXX")
  (
    cd "$fetched" || exit
    npm pack --silent @mediapipe/face_detection@0.4.1657300184 @mediapipe/hands@0.4.1675469240
    for archive in *.tgz; do tar -xzf "$archive" --strip-components=1 --wildcards '*.tflite' && rm "$archive"; done
  )
  mv "$fetched" "$FAKENPU_MEDIAPIPE"
fi
"$prefix/bin/python" -m pytest -q -p no:cacheprovider drivers_fake/tflite/tests tests/tflite
PYTHONPATH=$FAKENPU_BUILD/share/fakenpu/python "$prefix/bin/python" -m pytest -q -p no:cacheprovider \
  -p fakenpu.pytest_plugin python/tests/test_tflite.py
"$FAKENPU_BUILD/bin/fakenpu" fuzz --target tflite --python "$prefix/bin/python" --seed 1 --cases 1000 --out "$out"
