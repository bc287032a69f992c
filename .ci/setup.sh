# Sourced by run and full. It needs root on Debian 12, and leaves the shell at the top of the
# repository, with a scratch folder that is removed on exit.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export CI=true PIP_DISABLE_PIP_VERSION_CHECK=1
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

step() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# Makes an empty environment, and puts it first on PATH.
enter_venv() {
    python3 -m venv "$scratch/$1"
    export PATH=$scratch/$1/bin:$PATH
}

# Installs these requirements and Godot, side by side.
install() {
    step "Install"
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/statecast/godot
    if [[ ${GODOT:-} ]]; then echo "$GODOT"; else tools/install-godot "$folder"; fi >"$scratch/godot" &
    local unpacking=$!
    enter_venv venv
    # First, so that the extras accept it, and do not ask for a newer and far larger build.
    pip install --quiet torch==2.13.0
    pip install --quiet "$@"
    wait "$unpacking"
    GODOT=$(<"$scratch/godot")
    export GODOT
    "$GODOT" --headless --version
}

# Most tests keep one core busy, so two run at once. The linters use the time that is left idle.
lint_and_test() {
    step "Test"
    nice -n 19 bash .ci/lint >"$scratch/lint" 2>&1 &
    local linting=$! status=0
    PYTEST_ADDOPTS="--numprocesses=2 --dist=loadfile" pytest || status=1
    step "Lint"
    wait "$linting" || status=1
    cat "$scratch/lint"
    return $status
}

step "System packages"
packages=(
    g++ xauth xvfb
    libegl1 libgl1 libidn2-0 libudev1 libusb-1.0-0 libx11-6  # Open3D
    libllvm19  # Mitsuba
    libxcursor1 libxext6 libxfixes3 libxi6 libxrandr2 libxss1  # SDL's window
)
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${packages[@]}" >/dev/null
