#!/usr/bin/env bash
# run.sh PROGRAM [ARG...] compiles PROGRAM.java of this folder and runs it against the real ND4J,
# which Maven puts in the user's cache folder on first use. Needs a JDK 17 and Maven.
#
# ND4J_VERSION  1.0.0-M2.1 by default
# ND4J_BUILD    linux-x86_64 by default; linux-x86_64-onednn-avx2 and -avx512 are the fastest
# ND4J_IMPORT   if set, adds the ONNX importer
# CLASSPATH     further jars
set -euo pipefail
program=${1:?usage: run.sh PROGRAM [ARG...]}
sources=$(dirname "$(readlink -f "$0")")
version=${ND4J_VERSION:-1.0.0-M2.1}
build=${ND4J_BUILD:-linux-x86_64}
jars=${XDG_CACHE_HOME:-$HOME/.cache}/opdock/nd4j-$version-$build${ND4J_IMPORT:+-import}

if [[ ! -e $jars/complete ]]; then
  mkdir -p "$jars"
  cp "$sources/pom.xml" "$jars"
  mvn -B -q -f "$jars/pom.xml" ${ND4J_IMPORT:+-Pimport} -Dnd4j="$version" -Dbuild="$build" \
    -Djavacpp.platform=linux-x86_64 dependency:copy-dependencies -DoutputDirectory="$jars" >&2
  touch "$jars/complete"
fi

classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
javac -nowarn -XDsuppressNotes -proc:none -cp "$jars/*:${CLASSPATH:-$classes}" -sourcepath "$sources" -d "$classes" \
  "$sources/$program.java"
java -Xmx6g -XX:ErrorFile="$classes/crash.log" -cp "$classes:$jars/*:${CLASSPATH:-$classes}" "$@"
