"""Ways to damage a file."""

import io
import json
import struct
import zipfile

from slda_fast._model_file.archive import HEADER

NUMBERS = [0, 1, -1, 2, 255, 2**30, 2**31 - 1, -(2**31)]
FLOATS = [0.0, -1.0, 1e-300, 1e-40, 1e19, 1e29, 1e300, float("inf"), float("nan")]
TOKENS = [
    *(str(value).encode() for value in NUMBERS + FLOATS),
    *(struct.pack("<i", value) for value in NUMBERS),
    *(struct.pack("<d", value) for value in FLOATS),
    *(bytes([byte]) for byte in b' \t\r\n\0\xff:;,."-e#'),
    *(text.encode() for text in ("\ufeff", "\xa0", "٣", "²", "9" * 5000)),
]
JSON_VALUES = [*NUMBERS, *FLOATS, 10**400, None, True, "", "auto", [], [[]], {}, ["a", 1]]


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data) + 1)
        token = rng.choice([rng.choice(TOKENS), rng.randbytes(1)])
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randrange(1, 9)]
            case 2:
                data[at:at] = token
            case 3:
                data[at:at] = data[rng.randrange(len(data) + 1) :][:30]
            case _:
                data[at : at + len(token)] = token
    return bytes(data)


def mutate_archive(data, rng):
    """Checksums catch most plain damage, so usually change one member and pack it again."""
    if rng.random() < 0.2:
        return mutate_bytes(data, rng)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if rng.random() < 0.5:
        members[HEADER] = json.dumps(mutate_json(json.loads(members[HEADER]), rng))
    else:
        name = rng.choice(list(members))
        members[name] = mutate_bytes(members[name], rng)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def mutate_json(root, rng):
    """Delete one value, replace it, or swap it with another."""

    def places(node):
        if isinstance(node, dict | list):
            for key in list(node) if isinstance(node, dict) else range(min(len(node), 2)):
                yield node, key
                yield from places(node[key])

    (node, key), (other, other_key) = rng.sample(list(places(root)), 2)
    match rng.randrange(5):
        case 0:
            del node[key]
        case 1:
            node[key], other[other_key] = json.loads(json.dumps([other[other_key], node[key]]))
        case _:
            node[key] = rng.choice(JSON_VALUES)
    return root
