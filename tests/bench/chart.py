#!/usr/bin/env python3
"""Draws the speed-ups that the benchmarks wrote as an SVG chart, on standard output."""

import argparse
import json
import math
from html import escape
from pathlib import Path

from measure import Row

LABELS = {
    "f32/4096": "4 Ki elements", "f32/262144": "256 Ki elements", "f32/16777216": "16 Mi elements",
    "conv": "Convolutions", "matmul": "Matrix product", "resnet18": "ResNet-18, imported",
    "resnet18_api": "ResNet-18", "minilm": "MiniLM", "mobilenet": "MobileNetV2", "lstm": "LSTM",
    "silero_vad": "Silero VAD", "magika": "Magika", "minilm_int8": "MiniLM, int8",
    "ocr_detect": "PP-OCR, detection", "ocr_read": "PP-OCR, recognition", "resnet50": "ResNet-50",
    "piper": "Piper", "whisper_encoder": "Whisper's encoder", "smollm2": "SmolLM2, one token",
}
INK = "#777f8a"  # Mid-tones, which show on white and on black.
COLOURS = ("#2f81f7", "#d9822b", "#3fa066", "#a371f7")
WIDTH, LEFT, RIGHT, BAR = 760, 190, 705, 12


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, attributes: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {attributes}/>'


def draw(sections: dict[str, list[Row]], footnote: str) -> str:
    """Bars start at 1x on a logarithmic axis, so a loss points left."""
    rows = [row for section in sections.values() for row in section]
    counts = sorted({row["threads"] for row in rows})
    fills = {count: f'fill="{COLOURS[i % len(COLOURS)]}"' for i, count in enumerate(counts)}
    low = min(-1, math.floor(min(math.log2(row["speedup"]) for row in rows)))
    high = max(1, math.ceil(max(math.log2(row["speedup"]) for row in rows)))

    def place(speedup: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speedup) - low) / (high - low)

    parts = [text(10, 22, "Speed-up of opdock", 'font-size="17" font-weight="bold"')]
    for i, count in enumerate(counts):
        x = WIDTH - 100 * (len(counts) - i)
        parts += [box(x, 11, BAR, BAR, fills[count]),
                  text(x + 18, 22, f"{count} thread{'s' * (count > 1)}")]
    y = 30
    for title, section in sections.items():
        parts.append(text(10, y + 22, title, 'font-weight="bold"'))
        top = y = y + 32
        bars = []
        for name in dict.fromkeys(row["name"] for row in section):
            named = [row for row in section if row["name"] == name]
            y += 5
            bars.append(text(10, y + BAR * len(named) / 2 + 5, LABELS.get(name, name)))
            for row in named:
                start, end = sorted((place(1), place(row["speedup"])))
                bars += [box(start, y, max(end - start, 1), BAR - 1, fills[row["threads"]]),
                         text(end + 5, y + BAR - 2, f"{row['speedup']:.2f}×", 'font-size="11"')]
                y += BAR
            y += 5
        parts += [box(place(2 ** power) - 0.5, top, 1, y - top, f'opacity="{0.2 if power else 1}"')
                  for power in range(low, high + 1)] + bars
    parts += [text(place(2 ** power), y + 18, f"{2 ** power:g}×", 'text-anchor="middle"')
              for power in range(low, high + 1)]
    parts.append(text(10, y + 42, footnote, 'font-size="11"'))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 52}" '
        f'viewBox="0 0 {WIDTH} {y + 52}" font-family="sans-serif" font-size="13" fill="{INK}">',
        "<title>Speed-up of opdock over its peers</title>", *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path, help="from real_models.py --json")
    parser.add_argument("kernels", type=Path, help="from kernels.py --json")
    parser.add_argument("models", type=Path, help="from models.py --json")
    args = parser.parse_args()
    real, kernels, models = (json.loads(path.read_text())
                             for path in (args.real, args.kernels, args.models))
    overall = [{**mean, "name": "Geometric mean"} for mean in real["means"]]
    peers = {peer for row in kernels["rows"] for peer in row["peers"]}
    means = [{**mean, "name": mean["group"]} for mean in kernels["means"]]
    print(draw({"Published ONNX models, against the fastest of ONNX Runtime, OpenVINO and tract":
                real["rows"] + overall,
                f"Single ops, against the fastest of {len(peers)} libraries on each "
                "(geometric means)": means,
                "SameDiff models, against ONNX Runtime": models["rows"]},
               "Right of 1×, opdock is faster. {cpu}, {cores} cores.".format(**kernels["machine"])))


if __name__ == "__main__":
    main()
