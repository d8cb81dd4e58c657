# Sourced by each check. It leaves the caller in a copy of the source, which goes when the check
# ends, so that no check touches the checkout's own build.
set -euo pipefail
export PIP_DISABLE_PIP_VERSION_CHECK=1

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/source"
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" --create --null --files-from=- --ignore-failed-read |
    tar -C "$scratch/source" --extract
cd "$scratch/source"

# The tests that judge the kernels, each on every target that the machine has.
kernel_tests=(tests/kernels/test_primitives.py tests/lda/test_graph.py
    tests/variational/test_against_*.py tests/unfolded/test_{kernels,dropped_words}.py
    tests/wording/test_kernels.py tests/text/test_{tokenizer,vocabulary}.py
    tests/text/test_clauses.py tests/analysis/test_regression.py)

say() { printf '\n--- [%d s] %s\n' "$SECONDS" "$*"; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() { "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" && false; }; }

# write_tickets: a small table, for the commands.
write_tickets() {
    local row rest
    echo text,label,region,date
    for row in {1..40}; do
        rest="region $((row % 2)),2024-0$((row % 4 + 1))-15"
        echo "\"the parcel came late, box $row was crushed\",delivery,$rest"
        echo "\"charged twice for order $row, please refund my card\",billing,$rest"
    done
}

# build FLAGS...: compiles the kernels in place. Any warning fails, Cython's included.
build() {
    rm -rf build/temp.* build/lib.* slda_fast/_kernels/*.so
    SLDA_FAST_BUILD_FLAGS="$*" quietly python setup.py build_ext --inplace
    if grep -E -B2 -A5 'warning:|performance hint:' "$scratch/log"; then return 1; fi
}

# unpack_debian ARCHITECTURE PACKAGES...: Debian's Python and the packages, with all that they
# need, into $system. Nothing is installed on this machine.
unpack_debian() {
    local apt=$scratch/apt package
    local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::Cache=$apt"
        -o "Dir::State::Lists=$apt/lists" -o "Dir::State::status=$apt/status")
    mkdir -p "$apt"/{lists,archives}/partial
    touch "$apt/status"
    quietly apt-get "${options[@]}" update
    quietly apt-get "${options[@]}" install --download-only --no-install-recommends \
        python3 libpython3-dev libstdc++6 "${@:2}"
    system=$scratch/system
    for package in "$apt"/archives/*.deb; do dpkg --extract "$package" "$system"; done
    system_python=$(readlink "$system/usr/bin/python3")
}

# add_wheels PROCESSOR ARGUMENTS...: pip install, for the unpacked Python.
add_wheels() {
    quietly python -m pip install --target "$system/usr/lib/python3/dist-packages" \
        --only-binary :all: --python-version "${system_python#python}" \
        --platform={manylinux_2_28,manylinux_2_27,manylinux2014}_"$1" "${@:2}"
}

# cross_build PROCESSOR: the kernels, for the unpacked Python. CPPFLAGS come before this machine's
# Python headers, so the unpacked ones are found first.
cross_build() {
    CC=$1-linux-gnu-gcc LDSHARED="$1-linux-gnu-gcc -shared" \
        CPPFLAGS="-I$system/usr/include/$system_python -idirafter $system/usr/include" \
        _PYTHON_HOST_PLATFORM=linux-$1 SETUPTOOLS_EXT_SUFFIX=.so build -Wall -Wextra
}

# emulate PROCESSOR CPU ARGUMENTS...: the unpacked Python, under qemu-user.
emulate() {
    local libraries=$system/usr/lib/$1-linux-gnu
    PYTHONHOME=$system/usr PYTHONPATH=$system/usr/lib/python3/dist-packages \
        "qemu-$1" -cpu "$2" -L "$system" -E "LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack" \
        "$system/usr/bin/$system_python" "${@:3}"
}
