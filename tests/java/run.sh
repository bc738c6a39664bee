#!/usr/bin/env bash
# run.sh VERSION packs the jar from what the release build holds, installs it in a Maven repository
# under build/, and runs the JUnit tests on it.
set -euo pipefail
cd "$(dirname "$0")/../.."

maven=(mvn --batch-mode --quiet -Dmaven.repo.local="$PWD/build/java/repository")
"${maven[@]}" -f core/bindings/java install -Dexec.skip
"${maven[@]}" -f tests/java test -Dopdock.version="$1" -Dopdock.root="$PWD"
