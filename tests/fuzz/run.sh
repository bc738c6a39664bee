#!/usr/bin/env bash
# Fuzzes one parser under ASan and UBSan: tests/fuzz/run.sh numpy|nd4j|graph|onnx SECONDS [FLAG|FOLDER]...
# Further arguments go to libFuzzer. The corpus and any failing input stay in build/fuzz/TARGET.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/setup.sh

target=${1:-}
case $target:${2:+timed} in
  numpy:timed) program=fuzz_arrays pattern='*.np[yz]' ;;
  nd4j:timed) program=fuzz_arrays pattern='*.bin' ;;
  graph:timed) program=fuzz_graph pattern='*.fb' ;;
  onnx:timed) program=fuzz_graph pattern='*.onnx' ;;
  *) echo "usage: $0 numpy|nd4j|graph|onnx SECONDS" >&2 && exit 2 ;;
esac

install_packages build test check
build asan "$program"

work=build/fuzz/$target
mkdir -p "$work/corpus"
while IFS= read -r seed; do
  cp "$seed" "$work/corpus/${seed//\//-}"
done < <(find tests/data examples -name "$pattern" -size -33k)
[[ $program != fuzz_graph ]] || tests/fuzz/seed_graphs.py "$target" "$work/corpus"

"build/asan/bin/$program" "$work/corpus" -artifact_prefix="$work/" -max_total_time="$2" \
  -max_len=32768 -malloc_limit_mb=128 -timeout=25 -print_final_stats=1 "${@:3}"
