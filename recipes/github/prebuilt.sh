#!/usr/bin/env bash
# prebuilt.sh FOLDER: puts the released binary in FOLDER, if the action is used at a release's tag or commit. It fails
# if there is none for this machine, and the action then builds one.
set -euo pipefail
tag=v$(sed -n 's/^version = "\(.*\)"$/\1/p' "$(dirname "$0")/../../Cargo.toml" | head -n 1)
archive=plumbline-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]').tar.gz
folder=$(realpath -m "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
download() {
  curl --fail --silent --show-error --location --retry 3 --max-time 120 --output "$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$tag/$1"
}

# A branch has moved on since the release, so its binary would be another program.
[[ -n $ACTION_REPOSITORY && ($ACTION_REF = "$tag" || $ACTION_REF =~ ^[0-9a-f]{40}$) ]] || exit 1
download COMMIT
[[ $ACTION_REF = "$tag" || $ACTION_REF = "$(cat COMMIT)" ]] || exit 1
download SHA256SUMS
download "$archive"
grep -F "  $archive" SHA256SUMS | sha256sum --check --quiet
tar --extract --gzip --no-same-owner --file "$archive" plumbline
./plumbline --version
install -D plumbline "$folder/plumbline"
