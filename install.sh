#!/bin/sh
# Installs cdkx for one user. docs/installation.md lists what goes where.
set -eu

usage() {
  cat <<'EOF'
Usage: install.sh [--prefix DIR] [--binary FILE] [--no-modify-path] [--uninstall]

  --prefix DIR       install under DIR (default: ~/.local)
  --binary FILE      install this cdkx, instead of building one with cargo
  --no-modify-path   leave the shell's start-up files alone
  --uninstall        remove what was installed under DIR
EOF
}

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

# Quotes $1 for sh, and for fish.
quote() { printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"; }
quote_fish() { printf "'%s'" "$(printf '%s' "$1" | sed "s/[\\\\']/\\\\&/g")"; }

read_arguments() {
  prefix=${HOME:+$HOME/.local} binary='' modify_path=yes action=install
  while [ $# -gt 0 ]; do
    case $1 in
      --prefix=*) prefix=${1#*=} ;;
      --binary=*) binary=${1#*=} ;;
      --prefix | --binary)
        [ -n "${2-}" ] || fail "$1 needs a value" "see install.sh --help"
        if [ "$1" = --prefix ]; then prefix=$2; else binary=$2; fi
        shift
        ;;
      --no-modify-path) modify_path=no ;;
      --uninstall) action=uninstall ;;
      -h | --help) usage && exit ;;
      *) fail "unknown argument $1" "see install.sh --help" ;;
    esac
    shift
  done
  # The shell leaves the ~ of --prefix=~/x alone.
  case $prefix in
    '') fail "there is no folder to install into" "give --prefix DIR" ;;
    \~ | \~/*) prefix=$HOME${prefix#?} ;;
    /*) ;;
    *) prefix=$PWD/$prefix ;;
  esac
  case $prefix in
    *:* | *'
'*) fail "a folder with a colon or a line break in its name cannot be on PATH" "give another --prefix" ;;
  esac
  prefix=${prefix%/}
  [ -n "${HOME-}" ] || modify_path=no

  share=$prefix/share/cdkx
  bash_completion=$prefix/share/bash-completion/completions/cdkx
  zsh_completion=$prefix/share/zsh/site-functions/_cdkx
  fish_completion=$prefix/share/fish/vendor_completions.d/cdkx.fish
  zshrc=${ZDOTDIR:-${HOME-}}/.zshrc
  fish_folder=${XDG_CONFIG_HOME:-${HOME-}/.config}/fish
  # Tested first, so that a shell still starts if the folder is deleted by hand.
  sh_line="if [ -f $(quote "$share/env") ]; then . $(quote "$share/env"); fi"
  fish_line="test -f $(quote_fish "$share/env.fish"); and source $(quote_fish "$share/env.fish")"
}

build() {
  command -v cargo >/dev/null ||
    fail "cargo is needed to build cdkx" "install Rust from https://rustup.rs, or give --binary FILE"
  # With the folder on PATH, cargo does not advise adding it.
  PATH=$scratch/bin:$PATH cargo install --locked --no-track --path "$checkout" --root "$scratch"
  binary=$scratch/bin/cdkx
}

write_env_files() {
  folders=$share/shims:$prefix/bin
  cat >"$share/env" <<EOF
# Puts cdkx on PATH, with its cdk shim ahead of the real cdk.
case \$PATH in
  $(quote "$folders"):*) ;;
  *) export PATH=$(quote "$folders"):"\$PATH" ;;
esac
EOF
  cat >"$share/env.fish" <<EOF
# Puts cdkx on PATH, with its cdk shim ahead of the real cdk.
fish_add_path --path --move $(quote_fish "$share/shims") $(quote_fish "$prefix/bin")
EOF
}

add_line() {
  if [ -f "$1" ] && grep -qxF -- "$2" "$1"; then return; fi
  mkdir -p "${1%/*}"
  # The file's last line may lack its line break.
  if [ -s "$1" ] && [ -n "$(tail -c 1 "$1")" ]; then set -- "$1" "
$2"; fi
  if printf '%s\n' "$2" >>"$1"; then
    printf 'Added a line to %s\n' "$1"
  else
    printf 'warning: cannot write to %s; add this line yourself: %s\n' "$1" "$2" >&2
  fi
}

remove_line() {
  if [ ! -f "$1" ] || ! grep -qxF -- "$2" "$1"; then return; fi
  grep -avxF -- "$2" "$1" >"$scratch/kept" || [ $? -eq 1 ]
  # Written in place, so that a link into a dotfiles repository stays a link.
  cat "$scratch/kept" >"$1"
  printf 'Removed a line from %s\n' "$1"
}

add_to_path() {
  add_line "$HOME/.profile" "$sh_line"
  shell=${SHELL:-sh}
  # A new .bash_profile would hide .profile from bash.
  if [ -f "$HOME/.bash_profile" ]; then add_line "$HOME/.bash_profile" "$sh_line"; fi
  if [ -f "$HOME/.bashrc" ] || [ "${shell##*/}" = bash ]; then add_line "$HOME/.bashrc" "$sh_line"; fi
  if [ -f "$zshrc" ] || [ "${shell##*/}" = zsh ]; then add_line "$zshrc" "$sh_line"; fi
  if [ -d "$fish_folder" ] || [ "${shell##*/}" = fish ]; then
    add_line "$fish_folder/config.fish" "$fish_line"
  fi
}

install_cdkx() {
  checkout=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
  [ -f "$checkout/shims/cdk" ] ||
    fail "install.sh needs the files beside it" "run it from a checkout of cdkx"
  [ -n "$binary" ] || build
  [ -f "$binary" ] || fail "$binary is not a file" "give --binary the path of a cdkx executable"
  mkdir -p "$prefix/bin" ||
    fail "cannot create $prefix/bin" "give a --prefix that you can write to"

  # Tried under another name first, so that a bad file never replaces a working one.
  candidate=$prefix/bin/.cdkx.$$
  cp -- "$binary" "$candidate" ||
    fail "cannot write to $prefix/bin" "give a --prefix that you can write to"
  chmod 755 "$candidate"
  for shell in bash zsh fish; do
    if ! CDKX_BYPASS='' "$candidate" self completions $shell >"$scratch/$shell" ||
      ! grep -q cdkx "$scratch/$shell"; then
      fail "$binary is not a cdkx that runs on this machine" "leave out --binary to build one"
    fi
  done
  mv -f "$candidate" "$prefix/bin/cdkx"

  mkdir -p "$share/shims" "${bash_completion%/*}" "${zsh_completion%/*}" "${fish_completion%/*}"
  cp "$scratch/bash" "$bash_completion"
  cp "$scratch/zsh" "$zsh_completion"
  cp "$scratch/fish" "$fish_completion"
  cp "$checkout/shims/cdk" "$share/shims/cdk"
  chmod 755 "$share/shims/cdk"
  cp "$checkout"/shims/alias.* "$share"
  write_env_files
  if [ $modify_path = yes ]; then add_to_path; fi

  printf 'Installed %s\nTo use it in this shell: . %s\nThen, in a CDK project: cdkx self check\n' \
    "$prefix/bin/cdkx" "$(quote "$share/env")"
}

uninstall_cdkx() {
  rm -f "$prefix/bin/cdkx" "$bash_completion" "$zsh_completion" "$fish_completion" \
    "$share/shims/cdk" "$share/env" "$share/env.fish" \
    "$share/alias.bash" "$share/alias.zsh" "$share/alias.fish"
  rmdir "$share/shims" "$share" 2>/dev/null || true
  if [ $modify_path = yes ]; then
    for file in "$HOME/.profile" "$HOME/.bash_profile" "$HOME/.bashrc" "$zshrc"; do
      remove_line "$file" "$sh_line"
    done
    remove_line "$fish_folder/config.fish" "$fish_line"
  fi
  printf 'Removed cdkx from %s\n' "$prefix"
}

main() {
  read_arguments "$@"
  scratch=$(mktemp -d) candidate=''
  trap 'rm -rf "$scratch" ${candidate:+"$candidate"}' EXIT
  trap 'exit 1' HUP INT TERM
  if [ $action = install ]; then install_cdkx; else uninstall_cdkx; fi
}

main "$@"
