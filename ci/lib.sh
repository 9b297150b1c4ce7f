# shellcheck shell=bash
# Set-up shared by ./fakenpu and the scripts in ci/. Everything here prints to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Environments live outside the checkout: clones share them, and compilers from conda break on a path with spaces.
cache=${FAKENPU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fakenpu}
jobs=${FAKENPU_BUILD_JOBS:-$(nproc)}

create_environment() {
  local file=$1 prefix=$2
  rm -rf "$prefix"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --prefix "$prefix" --file "$file"
  elif command -v mamba >/dev/null; then
    mamba env create --yes --prefix "$prefix" --file "$file"
  elif command -v conda >/dev/null; then
    conda env create --prefix "$prefix" --file "$file"
  else
    echo "error: fakenpu needs micromamba, mamba or conda on PATH to fetch its compiler and libraries"
    return 2
  fi
}

# Prints the prefix of the environment that a file describes, creating it on first use.
environment() {
  local file=$root/$1 prefix
  prefix=$cache/$(basename "$file" .yml)-$(sha256sum <"$file" | cut -c1-12)
  if [[ ! -e $prefix/.complete ]]; then
    mkdir -p "$cache" || return 2
    (
      flock 9
      [[ -e $prefix/.complete ]] && exit
      echo "fakenpu: creating the environment of $1 in $prefix"
      create_environment "$file" "$prefix" >"$prefix.log" 2>&1 || { tail -n 20 "$prefix.log" && exit 2; }
      touch "$prefix/.complete"
    ) 9>"$prefix.lock" >&2 </dev/null || return 2
  fi
  echo "$prefix"
}

# Puts the pinned compiler, tools and libraries in place of whatever the shell had.
use_toolchain() {
  toolchain=$(environment environment.yml) || exit 2
  export PATH=$toolchain/bin:$PATH CMAKE_PREFIX_PATH=$toolchain
  CXX=$(echo "$toolchain"/bin/*-conda-linux-gnu-g++)
  export CXX
  unset CXXFLAGS CPPFLAGS LDFLAGS
}

# The tests find Python, ONNX's test data and the second ONNX Runtime through this variable.
use_python() {
  FAKENPU_PYTHON_PREFIX=$(environment ci/envs/python.yml) || exit 2
  export FAKENPU_PYTHON_PREFIX
}

# build PRESET [TARGET...]: configures when needed, and prints nothing when there is nothing to do.
build() {
  local preset=$1 folder=$root/build/$1
  shift
  mkdir -p "$folder"
  (
    flock 9
    if [[ ! -e $folder/build.ninja || $(cat "$folder/.origin" 2>/dev/null) != "$root $toolchain" ]]; then
      cmake -S "$root" --preset "$preset" --fresh --log-level=WARNING || exit
      echo "$root $toolchain" >"$folder/.origin"
    fi
    ninja -C "$folder" -j "$jobs" "$@" |
      sed -u '/^ninja: Entering directory/d; /^ninja: no work to do/d; /Re-checking globbed directories/d'
    exit "${PIPESTATUS[0]}"
  ) 9>"$folder/.lock" >&2 </dev/null
}
