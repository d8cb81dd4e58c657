"""Users' text in a form that a terminal shows, and does not act on."""

import re

# A terminal would act on these: control characters, and marks that reverse the line's direction.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_visible(text: str) -> str:
    """The text with each control character, except tabs and line feeds, spelled as an escape."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def on_one_line(text: str) -> str:
    """The text with every control character spelled as an escape."""
    return as_visible(text).replace("\n", "\\n").replace("\t", "\\t")
