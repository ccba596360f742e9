# shellcheck shell=bash
# What the scripts share. They source this from the top of the checkout.

# shellcheck disable=SC2034
BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkg-config llvm-22-dev libffi-dev nettle-dev libpng-dev libjpeg-dev
    liblcms2-dev)

# Installs those of the Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt-get, so it must already have its own versions of: $*" >&2
        return
    fi
    local missing=() package as_root=()
    for package; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Sets up a build folder, or brings it up to date: configure FOLDER [OPTION]...
configure() {
    local again=() log
    [[ -f $1/build.ninja ]] && again=(--reconfigure)
    log=$(meson setup "${again[@]}" "$@" 2>&1) && return
    echo "$log" >&2
    return 1
}

# Makes a Python environment with those packages, unless it is there already: prepare_venv FOLDER REQUIREMENTS
prepare_venv() {
    cmp -s "$2" "$1/requirements.txt" && "$1/bin/pip" --version &>/dev/null && return
    echo "Installing Python packages in $1" >&2
    python3 -m venv --clear "$1" && "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" &&
        cp "$2" "$1/requirements.txt"
}
