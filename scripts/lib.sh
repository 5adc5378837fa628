# shellcheck shell=bash disable=SC2034
# Shared by the scripts in this folder. Sourcing it moves to the project's root.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cd "$root" || exit
# Outside the checkout, because installing the plugin from a local path copies ignored files too.
cache=${TOOLCALL_RECOVER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/toolcall-recover-dev}
binaries=(linux-x86_64 linux-aarch64 macos-x86_64 macos-aarch64 toolcall-recover.exe)
new_host=2.1.358
oldest_mod_host=2.1.287
old_host=2.1.158
sdk=0.3.358

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the path of Claude Code VERSION for PLATFORM, installing it from npm if need be.
host() {
  local version=$1 platform=${2:-linux-x64}
  local prefix=$cache/claude-$version-$platform package=@anthropic-ai/claude-code-$platform
  local program=$prefix/node_modules/$package/claude
  [[ $platform != win32-* ]] || program+=.exe
  # --force lets npm fetch the package of another platform.
  [ -f "$program" ] || npm install --prefix "$prefix" --force --ignore-scripts --silent "$package@$version" >&2
  [ -f "$program" ] || die "Claude Code $version for $platform could not be installed from npm"
  echo "$program"
}

# Prints the node_modules folder that holds the Agent SDK, installing it from npm if need be.
agent_sdk() {
  local prefix=$cache/agent-sdk-$sdk package=@anthropic-ai/claude-agent-sdk
  [ -d "$prefix/node_modules/$package" ] || npm install --prefix "$prefix" --ignore-scripts --silent "$package@$sdk" >&2
  echo "$prefix/node_modules"
}

# Runs a command with no network but loopback.
offline() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(--map-root-user)
  unshare "${as_root[@]}" --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# Prints what libexec/SHA256SUMS must hold: everything that goes into a binary, and the binaries.
checksums() {
  find Cargo.toml Cargo.lock scripts/build-binaries src "${binaries[@]/#/libexec/}" -type f |
    LC_ALL=C sort | xargs -d '\n' sha256sum
}

# Moves to a new folder that is removed when the script ends.
enter_scratch_folder() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
}

generate_transcripts() {
  cargo run --quiet --release --locked --manifest-path "$root/Cargo.toml" --example generate-transcripts -- "$@"
}
