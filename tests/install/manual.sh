#!/usr/bin/env bash
# Keeps the manual in plugins/ true: manual.sh FUNCTION, with SOURCE and BUILD set.
set -euo pipefail
unset OPDOCK_PLUGIN_PATH

tutorial=${SOURCE:?}/plugins/README.md
work=${BUILD:?}/tests/install/work
PATH="$work/moved prefix/bin:$PATH"

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Fills `blocks` with the tutorial's fenced blocks in the languages that a pattern matches.
read_blocks() {
  local line language=none block
  blocks=()
  while IFS= read -r line; do
    if [[ $line == '```'* ]]; then
      if [[ $language =~ ^($1)$ ]]; then blocks+=("${block%$'\n'}"); fi
      language=${line:3} block=
    else
      block+=$line$'\n'
    fi
  done <"$tutorial"
  ((${#blocks[@]} > 0)) || die "$tutorial has no block in $1"
}

snippets() {
  local examples block
  examples=$(cat "$SOURCE"/examples/*/{*.c,*.cpp,CMakeLists.txt})
  read_blocks 'c|cpp|cmake'
  for block in "${blocks[@]}"; do
    [[ $examples == *"$block"* ]] || die "No example holds this snippet:" "$block"
  done
}

# Replays the console blocks on the examples' plugins. A shown line may end in "..." for the rest.
commands() {
  local shown line printed i
  rm -rf "$work/tutorial"
  mkdir -p "$work/tutorial/build"
  cd "$work/tutorial"
  cp "$work"/{soft_clip,elementwise,override,fold,layers,whole_tensor,c_plugin,custom_node}/lib*.so build
  cp "$SOURCE/examples/custom_node/model.onnx" .
  read_blocks console
  mapfile -t shown < <(printf '%s\n' "${blocks[@]}")
  for line in "${shown[@]}"; do
    [[ $line == '$ '* ]] || continue
    echo "$line"
    eval "${line:2}" 2>&1 || true # Some show an error.
  done >printed.txt
  mapfile -t printed <printed.txt
  for i in "${!shown[@]}" "${!printed[@]}"; do
    line=${shown[i]-}
    [[ ${printed[i]-} == "$line" || ($line == *... && ${printed[i]-} == "${line%...}"*) ]] ||
      die "The tutorial shows: $line" "but the output is:  ${printed[i]-}"
  done
}

reference() {
  opdock ops --markdown | diff "$SOURCE/plugins/REFERENCE.md" - ||
    die "Renew it: $BUILD/bin/opdock ops --markdown > plugins/REFERENCE.md"
  local plugin
  while read -r _ plugin; do
    grep -qF "(REFERENCE.md#$plugin)" "$tutorial" || die "$tutorial does not list $plugin"
  done < <(grep '^## ' "$SOURCE/plugins/REFERENCE.md")
}

"$@"
