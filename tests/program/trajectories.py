"""Decodes XTC and Amber NetCDF files from the formats' definitions, sharing nothing with the program."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Vector, read_dcd

# How many values a component of an offset takes, by the bits of the whole offset, from 9 on.
OFFSET_SIZES = [8, 10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 101, 128, 161, 203, 256, 322, 406, 512, 645, 812, 1024]


@dataclass(frozen=True)
class Snapshot:
    time: float  # ps
    cell: tuple[float, ...]  # three lengths in nm and three angles in degrees; empty without a box
    positions: list[Vector]  # nm
    step: int | None = None


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(">" + layout, self.data, self.at)
        self.at += -(-struct.calcsize(">" + layout) // 4) * 4
        return values

    def integer(self) -> int:
        return self.take("i")[0]

    def string(self) -> bytes:
        return self.take(f"{self.integer()}s")[0]


def triples(values: Any, factor: float = 1) -> list[Vector]:
    return [(values[k] * factor, values[k + 1] * factor, values[k + 2] * factor) for k in range(0, len(values), 3)]


def lengths_and_angles(a: Vector, b: Vector, c: Vector) -> tuple[float, ...]:
    def angle(u: Vector, v: Vector) -> float:
        return math.degrees(math.acos(sum(p * q for p, q in zip(u, v, strict=True)) / math.hypot(*u) / math.hypot(*v)))

    return (math.hypot(*a), math.hypot(*b), math.hypot(*c), angle(b, c), angle(a, c), angle(a, b)) if any(a) else ()


def unpack_positions(cursor: Cursor, atoms: int) -> list[Vector]:
    (precision,), low, high, width = cursor.take("f"), cursor.take("3i"), cursor.take("3i"), cursor.integer()
    stream, at = "".join(f"{byte:08b}" for byte in cursor.string()), 0

    def bits(count: int) -> int:
        nonlocal at
        at += count
        return int(stream[at - count : at], 2)

    def digits(count: int, radices: list[int]) -> list[int]:
        number = sum(bits(min(8, count - shift)) << shift for shift in range(0, count, 8))
        return [number // radices[2] // radices[1], number // radices[2] % radices[1], number % radices[2]]

    sizes = [b - a + 1 for a, b in zip(low, high, strict=True)]
    counts: list[int] = []
    run = 0
    while len(counts) < 3 * atoms:
        if max(sizes) < 2**24:
            full = digits(math.prod(sizes).bit_length(), sizes)
        else:
            full = [bits(size.bit_length()) for size in sizes]
        chain, change = [[digit + corner for digit, corner in zip(full, low, strict=True)]], 1
        if bits(1):
            run, change = divmod(bits(5), 3)
        size = OFFSET_SIZES[width - 9]
        for _ in range(run):
            chain.append([p + d - size // 2 for p, d in zip(chain[-1], digits(width, [size] * 3), strict=True)])
        chain[:2] = reversed(chain[:2])
        counts += [count for point in chain for count in point]
        width += change - 1
    assert len(counts) == 3 * atoms and 0 <= len(stream) - at < 8
    return triples(counts, 1 / precision)


def read_xtc(path: Path) -> list[Snapshot]:
    cursor, frames = Cursor(path.read_bytes()), []
    while cursor.at < len(cursor.data):
        signature, atoms, step, time = cursor.take("3if")
        cell = lengths_and_angles(*triples(cursor.take("9f")))
        assert (signature, cursor.integer()) == (1995, atoms)
        positions = unpack_positions(cursor, atoms) if atoms > 9 else triples(cursor.take(f"{3 * atoms}f"))
        frames.append(Snapshot(time, cell, positions, step))
    return frames


def read_netcdf(path: Path) -> list[Snapshot]:
    """Fails unless the header counts exactly the frames that are there."""
    cursor = Cursor(path.read_bytes())

    def attributes() -> dict[bytes, bytes]:
        return {cursor.string(): (cursor.integer(), cursor.string())[1] for _ in range(cursor.take("2i")[1])}

    signature, count = cursor.take("4si")
    dimensions = [(cursor.string(), cursor.integer())[1] for _ in range(cursor.take("2i")[1])]
    assert signature == b"CDF\2" and attributes()[b"Conventions"] == b"AMBER"
    layouts, units, stride = {}, {}, 0
    for _ in range(cursor.take("2i")[1]):
        name, shape = cursor.string(), [dimensions[index] for index in cursor.take(f"{cursor.integer()}i")]
        units[name] = attributes().get(b"units")
        kind, size, begin = cursor.take("2iq")
        if shape[0] == 0:
            layouts[name] = (f">{math.prod(shape[1:])}{'fd'[kind - 5]}", begin)
            stride += size
    assert (units[b"time"], units[b"coordinates"]) == (b"picosecond", b"angstrom")
    assert len(cursor.data) == min(begin for _, begin in layouts.values()) + count * stride
    frames = []
    for index in range(count):
        row = {name: struct.unpack_from(form, cursor.data, at + index * stride) for name, (form, at) in layouts.items()}
        cell = (*(length / 10 for length in row.get(b"cell_lengths", ())), *row.get(b"cell_angles", ()))
        frames.append(Snapshot(row[b"time"][0], cell, triples(row[b"coordinates"], 0.1)))
    return frames


def read_timed_dcd(path: Path) -> list[Snapshot]:
    interval, dt = struct.unpack_from("<i24xf", path.read_bytes(), 16)
    frames = []
    for index, frame in enumerate(read_dcd(path)):
        lengths = [frame.cell[k] / 10 for k in (0, 2, 5) if frame.cell]
        angles = [math.degrees(math.acos(frame.cell[k])) for k in (4, 3, 1) if frame.cell]
        frames.append(Snapshot(index * interval * dt * 0.04888821, (*lengths, *angles), frame.positions))
    return frames


READERS = {"dcd": read_timed_dcd, "xtc": read_xtc, "nc": read_netcdf}


def read_trajectory(path: Path) -> list[Snapshot]:
    return READERS[path.suffix[1:]](path)
