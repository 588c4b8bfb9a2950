"""Units of energy, power and price."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_UNIT = re.compile(
    r"""
    (?: (?: (?<![^\W_])(?P<cents>cts?|(?:€|euro?)?\ ?cents?|€\ ?ct|c€?|¢|p|pence|[øöo]re|rp|gr)
          | (?<![^\W_])(?P<kilo>k)?(?P<grams>g)[ _]?(?:co[2₂]\w*)?
          | [$€£¥₹] | eur|euros?|usd|gbp|chf|dkk|nok|sek|pln|czk|aud|cad|kr|zł|kč
          | (?<![a-z])(?-i:[A-Z]{3})(?!_)
        ) \.? (?P<per>\ ?/\ ?|[ _]per[ _]|_)
      | (?P<slash>(?<![^\W\d]{4})(?<![^\W\d]{4}\ )/\ ?)  # but "Energy / kWh" is energy
      | (?P<each>per[ _])
      | (?<![^\W\d_])
    )
    (?:(?P<prefix>k|m|g|kilo|mega)[ _-]?)? (?:watts?|w)
    (?P<hours>[ _·-]?(?:hours?|h))? (?![^\W\d_]|/m)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PRICE = re.compile(r"price|preis|prix|prijs|precio|tariff? rate|unit rate", re.IGNORECASE)
_IN_KILO = {"": 1e-3, "k": 1.0, "m": 1e3, "g": 1e6}


class Unit(NamedTuple):
    kind: str  # "energy", "power" or "price"
    factor: float  # to kWh, kW, or money per kWh
    text: str


def found_in(text: str) -> list[Unit]:
    """The different units that a header or a cell names."""
    units = {}
    for match in _UNIT.finditer(text):
        prefix = (match["prefix"] or "")[:1].lower()
        size = _IN_KILO[prefix]
        lone_letter = match["per"] == "_" and len(match["cents"] or match["grams"] or "") == 1
        if not match["hours"]:
            unit = Unit("power", size, text[match.start("prefix") : match.end()] if prefix else "W")
        elif (match["per"] and not lone_letter) or match["each"] or _PRICE.search(text):
            share = (
                0.01 if match["cents"] else 0.001 if match["grams"] and not match["kilo"] else 1.0
            )
            unit = Unit("price", share / size, match[0])
        elif match["slash"]:
            continue  # something per kWh, but what?
        else:
            unit = Unit("energy", size, match[0])
        units[unit[:2]] = unit
    return list(units.values())


def is_bare(cell: str) -> bool:
    """A cell that has a unit and nothing else."""
    return bool(_UNIT.fullmatch(cell.strip("[]() ")))


def choose(given: str | None, column: str, places: Iterable[Iterable[str]]) -> Unit:
    """The unit that was given, or else the one that the first place with any unit names."""
    if given is not None:
        if not (isinstance(given, str) and is_bare(given) and (known := found_in(given))):
            raise ValueError(
                f"unknown unit {given!r}; choose from: W, kW, MW, Wh, kWh, MWh, or a price such "
                "as EUR/MWh, ct/kWh or $/kWh"
            )
        return known[0]
    for texts in places:
        units = {unit[:2]: unit for text in sorted(texts) for unit in found_in(text)}
        if len(units) == 1:
            return units.popitem()[1]
        if units:
            several = " and ".join(unit.text for unit in units.values())
            raise ValueError(
                f"{column!r} has the units {several}; pass unit=, or pick rows with where="
            )
    raise ValueError(
        f'the unit of {column!r} is unclear; pass unit=, such as "kWh", "W" or "EUR/MWh"'
    )
