# shellcheck shell=bash
# Set-up that the other scripts share. Source it: it moves to the top of the project and defines
# the functions below. CLUSTR_BUILD names the build folder; the default is build.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
CLUSTR_BUILD=$(realpath -m "${CLUSTR_BUILD:-build}")
export CLUSTR_BUILD

# What the library and the command need, under Debian's names.
BUILD_PACKAGES=(gcc libc6-dev meson pkg-config libopenblas-dev liblapacke-dev libarpack2-dev
    libcsv-dev zlib1g-dev)
# What the tests in C need besides.
TEST_PACKAGES=(libcmocka-dev libjansson-dev libopenmpi-dev openmpi-bin locales ccache)
CLANG_PACKAGES=(clang-14 libclang-rt-14-dev)

# install_packages [EXTRA...]: installs whichever of BUILD_PACKAGES and the extras are missing.
install_packages() {
    local wanted=("${BUILD_PACKAGES[@]}" "$@") missing=() package
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Install your system's versions of: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing with apt-get: ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local log
    log=$("$@" 2>&1) || { echo "$log" >&2 && return 1; }
}

# build [MESON_OPTION...]: configures $CLUSTR_BUILD and compiles it. An existing folder is
# configured again, so that it finds packages installed since.
build() {
    local again=()
    [[ ! -f $CLUSTR_BUILD/build.ninja ]] || again=(--reconfigure)
    echo "Building in $CLUSTR_BUILD"
    quietly meson setup "${again[@]}" "$CLUSTR_BUILD" "$@"
    if [[ -t 1 ]]; then
        ninja -C "$CLUSTR_BUILD" # on a terminal, one line of progress
    else
        quietly ninja -C "$CLUSTR_BUILD"
    fi
}

# build_with_asan: builds all in $CLUSTR_BUILD-asan with Clang, ASan, UBSan and the fuzz targets.
build_with_asan() {
    install_packages "${TEST_PACKAGES[@]}" "${CLANG_PACKAGES[@]}"
    CLUSTR_BUILD=$CLUSTR_BUILD-asan CC="ccache clang-14" build -Dfuzz=true -Doptimization=1 \
        -Dwerror=true -Dtests=enabled -Dcli=enabled -Dexamples=false
}

# use_python FOLDER REQUIREMENTS: makes a virtual environment with those packages, unless it has
# them already, and puts it first on the PATH.
use_python() {
    local folder=$PWD/$1 stamp=$PWD/$1/${2//\//-}
    if ! cmp -s "$2" "$stamp"; then
        echo "Installing $2 with pip into $1"
        [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
        "$folder/bin/pip" install --quiet --requirement "$2"
        cp "$2" "$stamp"
    fi
    PATH=$folder/bin:$PATH
}
