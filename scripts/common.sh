# Set-up that the scripts share. Sourcing it moves to the project's root.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/inlay
peers=$cache/peers

# install_packages PACKAGE...: installs those that are missing, on Debian and Ubuntu.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# What the core library is built against.
core_libraries=(libboost-dev libbrotli-dev libdeflate-dev libfast-float-dev libflatbuffers-dev libfmt-dev
  libhowardhinnant-date-dev libhwy-dev libisal-dev liblz4-dev libsimdjson-dev libsnappy-dev libthrift-dev libxxhash-dev
  libzstd-dev zlib1g-dev)

install_build_packages() {
  install_packages g++ cmake ninja-build pkg-config thrift-compiler flatbuffers-compiler "${core_libraries[@]}" \
    libcli11-dev libcurl4-openssl-dev libssl-dev libpugixml-dev catch2 tzdata
}

# The libraries of the database and Flight connectors, each of which is built only if its library is there.
install_connector_packages() {
  install_packages libsqlite3-dev libpq-dev libmariadb-dev unixodbc-dev libgrpc-dev libprotozero-dev
}

# conda_environment NAME PACKAGE...: installs programs from conda-forge into $cache/NAME.
conda_environment() {
  local prefix=$cache/$1 verb=create
  shift
  [[ -d $prefix/conda-meta ]] && verb=install
  micromamba "$verb" -y -q -p "$prefix" -c conda-forge "$@" >&2
}

# node_modules NAME PACKAGE...: installs npm packages into $cache/NAME.
node_modules() {
  local prefix=$cache/$1
  shift
  command -v npm >/dev/null || install_packages npm
  mkdir -p "$prefix"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$prefix" "$@" >&2
}

# The other Parquet implementations that tests and benchmarks compare with, and an S3 server.
install_peers() {
  conda_environment peers python=3.12 numpy pandas fastparquet 'pyarrow>=25' libparquet 'python-duckdb>=1.5' \
    'polars>=1.44' fastavro cramjam zstandard pytest pybind11 scikit-build-core pip
  conda_environment minio minio-server
  conda_environment datafusion python=3.12 datafusion=44 pyarrow
  node_modules node hyparquet@1.35.0 hyparquet-compressors@1.1.2 parquet-wasm@0.8.0
}

# A pyarrow that has Flight, which the other peers' lacks.
install_flight_peer() {
  conda_environment flight python=3.12 pyarrow libarrow-flight numpy pandas pytest
}

# The servers and drivers that the connectors are tested against. Each test starts its own server.
install_databases() {
  install_packages postgresql-15 mariadb-server-core mariadb-client-core sqlite3 clickhouse-server clickhouse-client \
    odbc-postgresql odbc-mariadb libsqliteodbc
  conda_environment mysql mysql-server=8.4
  node_modules chdb chdb@3.4.0
}

cmake_options=()

# Makes later builds include the ORC connector. Debian does not have Apache's library.
enable_orc() {
  conda_environment orc orc=2.3
  cmake_options+=("-DORC_ROOT=$cache/orc")
}

# Makes later builds include the SQL connector. Debian does not have DuckDB, and conda-forge's build needs a newer C++
# library than Debian 12's, so the library and its header come from DuckDB's own npm packages.
enable_duckdb() {
  local root=$cache/duckdb
  node_modules duckdb @duckdb/node-bindings@1.5.1-r.2 duckdb@1.4.4
  ln -sf "$root"/node_modules/{@duckdb/node-bindings-*/libduckdb.so,duckdb/src/duckdb/src/include/duckdb.h} "$root"
  cmake_options+=("-DDUCKDB_ROOT=$root")
}

# Makes later builds include the Python module, for the peers' interpreter.
enable_python() {
  cmake_options+=(-DINLAY_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$peers/bin/python" "-Dpybind11_DIR=$peers/share/cmake/pybind11")
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  cmake --preset "$preset" "${cmake_options[@]}" >/dev/null
  cmake --build --preset "$preset" --parallel "$(nproc)" ${1:+--target "$@"}
}

# build_and_test PRESET: runs the C++ tests.
build_and_test() {
  build "$1"
  ctest --preset "$1" --parallel "$(nproc)"
}

# test_with_peers FOLDER: runs tests/interop on a build that has the Python module.
test_with_peers() {
  INLAY_BUILD=$1 PYTHONPATH=$1/python "$peers/bin/pytest"
}
