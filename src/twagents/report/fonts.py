"""Finds fonts for labels in other scripts, which matplotlib's own font would draw as boxes."""

from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_OWN = "DejaVu Sans"
_BOXES = "Last Resort"


def drawable(text: str) -> str:
    r"""A character that no installed font has is spelt out, as in `\u8a18`."""
    if text.isascii():
        return text
    return "".join(it if _family_with(it) else ascii(it)[1:-1] for it in text)


def set_fonts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        if families := {_family_with(it) for it in text.get_text()} - {_OWN, ""}:
            text.set_fontfamily([_OWN, *sorted(families)])


@cache
def _family_with(character: str) -> str:
    if character.isascii():
        return _OWN
    families = (font.name for font in font_manager.fontManager.ttflist if font.style == "normal")
    for family in dict.fromkeys([_OWN, *sorted(families)]):
        if not family.startswith(_BOXES) and _font(family).get_char_index(ord(character)):
            return family
    return ""


@cache
def _font(family: str) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(font_manager.FontProperties([family])))
