"""Turns the output of `tmux capture-pane -e -p`, on stdin, into an SVG picture of the terminal, on stdout.

usage: chat-picture-svg.py COLUMNS [light]
"""

import html
import re
import sys
import unicodedata

CELL, ROW, MARGIN = 8.4, 19, 18
BASIC = "1d1f21 e06c75 98c379 e5c07b 61afef c678dd 56b6c2 d8dadf".split()


def indexed(n):
    if n < 16:
        return "#" + BASIC[n % 8]
    if n >= 232:
        return "#" + "%02x" % (8 + 10 * (n - 232)) * 3
    return "#" + "".join("%02x" % (v and 55 + 40 * v) for v in ((n - 16) // 36, (n - 16) // 6 % 6, (n - 16) % 6))


def restyle(style, codes):
    codes = [int(code or 0) for code in codes.split(";")]
    while codes:
        code = codes.pop(0)
        side = "paper" if code // 10 == 4 else "ink"
        if code == 0:
            style.clear()
        elif code in (38, 48) and codes.pop(0) == 5:
            style[side] = indexed(codes.pop(0))
        elif code in (38, 48):
            style[side] = "#" + "".join("%02x" % codes.pop(0) for _ in range(3))
        elif code in (39, 49):
            style.pop(side, None)
        elif 30 <= code < 48:
            style[side] = indexed(code % 10)
        else:
            style[code] = True


def main():
    columns = int(sys.argv[1])
    ink, paper = ("#24292f", "#ffffff") if "light" in sys.argv else ("#d8dadf", "#16181d")
    effects = {1: 'font-weight="bold"', 2: 'opacity=".6"', 3: 'font-style="italic"', 4: 'text-decoration="underline"', 9: 'text-decoration="line-through"'}
    rows, style, shapes = sys.stdin.read().rstrip("\n").split("\n"), {}, []
    for number, row in enumerate(rows):
        column, top = 0, MARGIN + number * ROW
        for i, text in enumerate(re.split(r"\x1b\[([0-9;]*)m", row)):
            if i % 2:
                restyle(style, text)
                continue
            # Each character is placed, so that the columns hold in any font.
            start, places = column, []
            for character in text:
                places.append("%g" % (MARGIN + column * CELL))
                column += 2 if unicodedata.east_asian_width(character) in "WF" else 1
            if text and "paper" in style:
                shapes.append(f'<rect x="{places[0]}" y="{top}" width="{(column - start) * CELL:g}" height="{ROW}" fill="{style["paper"]}"/>')
            if text.strip():
                looks = "".join(" " + effect for code, effect in effects.items() if code in style)
                shapes.append(f'<text x="{" ".join(places)}" y="{top + 14}" fill="{style.get("ink", ink)}"{looks}>{html.escape(text).replace(" ", "&#160;")}</text>')
    width, height = columns * CELL + 2 * MARGIN, len(rows) * ROW + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}" viewBox="0 0 {width:g} {height}"')
    print(' font-family="\'DejaVu Sans Mono\', Menlo, Consolas, monospace" font-size="14">')
    print(f'<rect width="100%" height="100%" rx="8" fill="{paper}"/>', *shapes, "</svg>", sep="\n")


main()
