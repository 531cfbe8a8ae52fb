#!/usr/bin/env bash
# Builds the image with buildah, which needs no container engine, and uses it. Run it as root on Debian.
# BASE names a base image. SECCOMP names a profile to run under, such as Docker's default.json.
set -euo pipefail
cd "$(dirname "$0")/../.."
export BUILDAH_ISOLATION=chroot

buildah build --format docker ${BASE:+--build-arg "BASE=$BASE"} --tag bvkit-test .
container=$(buildah from --cap-drop all ${SECCOMP:+--security-opt "seccomp=$SECCOMP"} bvkit-test)
trap 'buildah rm "$container"' EXIT

# As the image's own user, and as a laptop's, whom the image does not know.
for user in 1000:1000 501:20; do
    buildah run --user "$user" --workingdir /tmp "$container" -- sh -s < tests/deploy/in_image.sh
done
