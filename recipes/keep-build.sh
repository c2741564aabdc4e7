#!/usr/bin/env bash
# keep-build.sh TOOL FOLDER: puts a copy of an mlir-opt-like tool in FOLDER, to be a later night's --baseline.
# The copy is FOLDER/bin/NAME. It takes along the runner beside the tool, and the libraries in the build's ../lib.
set -euo pipefail
usage="usage: $0 TOOL FOLDER"
name=$(basename "${1:?$usage}") folder=${2:?$usage}
[[ -f $1 ]] || { echo "error: only a tool's path can be kept as a baseline, and $1 is none" >&2 && exit 2; }
tool=$(realpath "$1")
libraries=$(realpath -m "$(dirname "$tool")/../lib")
own_libraries() {
  { ldd "$1" 2>/dev/null || true; } | sed -n 's/.* => \(.*\) (0x.*/\1/p' | while IFS= read -r library; do
    [[ $(realpath "$(dirname "$library")") != "$libraries" ]] || echo "$library"
  done
}

# Its `bin` and `lib` are replaced, so it must not be a folder that holds anything else.
if [[ ! -e $folder/kept-build && -n $(ls -A "$folder" 2>/dev/null) ]]; then
  echo "error: $folder is neither empty nor a kept build" >&2 && exit 2
fi
mkdir -p "$folder"
touch "$folder/kept-build"
new=$(mktemp -d "$folder/new.XXXXXX")
trap 'rm -rf "$new"' EXIT
mkdir "$new/bin" "$new/lib"
for program in "$tool" "$(dirname "$tool")"/mlir-{,cpu-}runner*; do
  [[ -f $program ]] || continue
  cp -L "$program" "$new/bin/"
  own_libraries "$program" | xargs -r -d '\n' cp -L -t "$new/lib"
done
[[ -e $new/bin/$name ]] || ln -s "$(basename "$tool")" "$new/bin/$name"
# Such a copy would change with every build, and so hide each regression.
if [[ -n $(own_libraries "$new/bin/$name") ]]; then
  echo "error: a copy of $1 still loads libraries from $libraries; link it statically, or with an rpath of \$ORIGIN/../lib" >&2
  exit 2
fi
rm -rf "${folder:?}/bin" "${folder:?}/lib"
mv "$new/bin" "$new/lib" "$folder/"
