"""Find installed fonts for labels in scripts that the figures' own font lacks."""

from collections.abc import Iterator
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FaceFlags, FT2Font, StyleFlags
from matplotlib.text import Text

FAMILY = "DejaVu Sans"  # Matplotlib ships it; it has Latin, Greek, Cyrillic, Arabic and Hebrew letters


def add_fallback_fonts(figure: Figure) -> list[str]:
    """Give each text the fonts that it needs. Returns the texts with a letter that no installed font has."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    own_font = font_manager.get_font(font_manager.findfont(FAMILY))
    lacking = _not_in(own_font, {letter for text in texts for letter in text.get_text() if letter != "\n"})
    if not lacking:
        return []
    texts = [text for text in texts if lacking & set(text.get_text())]
    families = [FAMILY]
    for path, font in _installed_fonts():
        if (still_lacking := _not_in(font, lacking)) != lacking:
            font_manager.fontManager.addfont(path)  # Matplotlib's cached list may be older than the font
            families.append(font.family_name)
            lacking = still_lacking
        if not lacking:
            break
    for text in texts:
        text.set_fontfamily(families)
    return list(dict.fromkeys(text.get_text().replace("\n", " ") for text in texts if lacking & set(text.get_text())))


def _installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """The regular outline fonts. TrueType comes first, since a PDF embeds it as it is."""
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: (not path.lower().endswith(".ttf"), path)):
        with suppress(OSError, RuntimeError):  # a file that FreeType cannot read
            font = FT2Font(path)
            if font.style_flags == StyleFlags.NORMAL and FaceFlags.SCALABLE in font.face_flags:
                yield path, font


def _not_in(font: FT2Font, letters: set[str]) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
