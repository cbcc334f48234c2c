#!/bin/sh
# Puts the native cdkx into the package: the file that CDKX_BINARY names, or else a fresh build.
set -eu

rm -rf dist
mkdir -p dist/bin
if [ -n "${CDKX_BINARY-}" ]; then
  # npm runs this in the package's folder, wherever it was started.
  (target=$PWD/dist/bin/cdkx && cd "${INIT_CWD:-.}" && cp -- "$CDKX_BINARY" "$target")
  chmod 755 dist/bin/cdkx
else
  PATH=$PWD/dist/bin:$PATH cargo install --locked --no-track --path .. --root dist
fi
cp ../LICENSE ../NOTICE dist
