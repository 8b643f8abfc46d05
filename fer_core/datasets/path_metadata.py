"""What a single file name or directory name encodes: a class, a subject, a split or a pose."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

from fer_core.common.classes import CLASSES, get_class_name, normalize_text

type IdentifierKind = Literal["subject", "clip", "session", "number"]

_CLASS_CODES = dict(zip(("AN", "DI", "FE", "HA", "NE", "SA", "SU"), CLASSES, strict=True))
_CLASS_CODES["AF"] = "fear"
_YAW_CODES = {"FL": -90.0, "HL": -45.0, "S": 0.0, "HR": 45.0, "FR": 90.0}
_JAFFE_PATTERN = re.compile(r"([A-Z]{2})[.-](AN|DI|FE|HA|NE|SA|SU)\d+\.\d+\.")
_KDEF_PATTERN = re.compile(r"[AB]([FM]\d\d)(AF|AN|DI|HA|NE|SA|SU)(FL|HL|S|HR|FR)\.")

# Given names such as Joy are left out of both patterns: they would mark a subject as a class.
_EXPRESSION_PATTERN = re.compile(
    r"smil(e|es|ing)|grin(ning)?|laugh(ing|ter)?|smirk|frown(ing)?|rest(ing)?|relaxed|calm"
    r"|wink(ing)?|blink|pout|pucker|kiss|snarl|sneer|scowl|squint|yawn(ing)?|cry(ing)?|glum"
    r"|grimace|contempt(uous)?|scared|shocked|bored|confused|tired|sleepy|excited|serious|pain"
)
_FACE_PART_PATTERN = re.compile(r"(eye|brow|eyebrow|lip|cheek)s?|mouth|tongue|teeth|jaw|nose")
_GENERIC_PATTERN = re.compile(
    r"(image|img|photo|picture|pic|frame|face|crop|file|video|clip|original|jpe?g|png)s?"
    r"|data|raw|cropped|aligned|dcim"
)
_CONDITION_PATTERN = re.compile(
    r"front(al)?|left|right|side|profile|(fe)?males?|(wo)?men|boys|girls|adults|children"
    r"|dark|dim|bright|indoors?|outdoors?"
)
_SPLIT_WORDS = {
    "train",
    "training",
    "trainval",
    "test",
    "testing",
    "valid",
    "validation",
    "holdout",
}
# "Val" and "Dev" are also given names, so these count only beside other splits.
_WEAK_SPLIT_WORDS = {"val", "dev", "eval", "evaluation"}
_COMPOUND_PATTERNS = (
    re.compile(r"(?P<group>[^-_ ]+([-_ ](set|data|\d+))?)[-_ ]+(?P<label>.+)"),
    re.compile(r"(?P<label>.+?)[-_ ]+(?P<group>[^-_ ]+([-_ ](set|data|\d+))?)"),
)
_IDENTIFIER_PATTERNS: dict[IdentifierKind, re.Pattern[str]] = {
    "subject": re.compile(
        r"(p|s|f|m|id|sub|subj|subject|person|participant|pupil|student|patient|child|actor"
        r"|user|model|volunteer) (\d+( [a-z]+)?|[a-z])"
    ),
    "clip": re.compile(r"(clip|video|vid|seq|sequence|take|burst|trial|recording) \d+"),
    "session": re.compile(
        r"(day|week|visit|session|ses|batch|part|fold|split|set|run|cam|camera) (\d+|[a-z])"
        r"|\d{4} \d\d?( \d\d?)?|\d\d? \d\d? \d{4}"
    ),
    "number": re.compile(r"\d{3,}"),
}


class SampleMetadata(NamedTuple):
    """What is known of a file apart from its pixels. Unknown text is empty.

    Attributes
    ----------
    label, subject : str
        Class name, and identifier of the person.
    yaw : float or None
        Degrees; negative with the nose to the image's left.
    light : str
        Name of the lighting condition.
    age : float or None
        Years.
    clip : str
        Identifier shared by the frames of one recording.
    """

    label: str
    subject: str = ""
    yaw: float | None = None
    light: str = ""
    age: float | None = None
    clip: str = ""


@lru_cache(maxsize=4096)
def split_words(name: str) -> tuple[str, ...]:
    """Split a name at punctuation, at camel case, and between letters and digits.

    Parameters
    ----------
    name : str
        File, directory or column name, such as ``PublicTest_2``.

    Returns
    -------
    tuple of str
        Normalized words, such as ``("public", "test", "2")``.
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"\d+|[^\W\d_]+", normalize_text(spaced)))


def _is_expression_word(word: str) -> bool:
    return get_class_name(word) in CLASSES or bool(_EXPRESSION_PATTERN.fullmatch(word))


@lru_cache(maxsize=4096)
def is_expression_name(name: str) -> bool:
    """Test whether a name contains a word for an expression or for a part of the face.

    Parameters
    ----------
    name : str
        Directory name or label, such as ``happy_2`` or ``tongue out``.

    Returns
    -------
    bool
    """
    return any(
        _is_expression_word(word) or _FACE_PART_PATTERN.fullmatch(word)
        for word in split_words(name)
    )


def compute_expression_fraction(names: Collection[str]) -> float:
    """Return the fraction of names for which `is_expression_name` holds.

    Parameters
    ----------
    names : collection of str
        Distinct labels.

    Returns
    -------
    float
        From 0 to 1; 0 for no names.
    """
    return sum(map(is_expression_name, names)) / max(len(names), 1)


def find_split_names(names: Collection[str]) -> set[str]:
    """Select the directory names that denote a split, such as ``train_set`` or ``PublicTest``.

    Parameters
    ----------
    names : collection of str
        Names of sibling directories.

    Returns
    -------
    set of str
    """
    words = {name: {re.sub(r"(set|data)$", "", w) for w in split_words(name)} for name in names}
    split_names = {name for name in names if words[name] & _SPLIT_WORDS}
    weak_names = {name for name in names if words[name] & _WEAK_SPLIT_WORDS}
    if split_names or len(weak_names) == len(names) > 1:
        split_names |= weak_names
    return {name for name in split_names if not is_expression_name(name)}


def is_generic_level(names: Collection[str]) -> bool:
    """Test whether directory names only say what kind of file they hold, as ``images`` does.

    Parameters
    ----------
    names : collection of str
        Distinct directory names of one level.

    Returns
    -------
    bool
    """
    return all(_GENERIC_PATTERN.fullmatch(normalize_text(name)) for name in names)


def is_condition_level(names: Collection[str]) -> bool:
    """Test whether directory names are views, groups or lights, such as ``left`` or ``female``.

    Parameters
    ----------
    names : collection of str
        Distinct directory names of one level.

    Returns
    -------
    bool
    """
    return all(_CONDITION_PATTERN.fullmatch(normalize_text(name)) for name in names)


def split_compound_names(names: Collection[str]) -> dict[str, tuple[str, str]]:
    """Separate the split or subject from the class in names such as ``train_up`` or ``sad-p01``.

    Parameters
    ----------
    names : collection of str
        Names of sibling directories.

    Returns
    -------
    dict of str to (str, str)
        The split or subject and the class of each name. Empty unless there are several of both,
        and some class recurs.
    """
    for pattern in _COMPOUND_PATTERNS:
        matches = {name: match for name in names if (match := pattern.fullmatch(name))}
        groups = {match["group"] for match in matches.values()}
        labels = {get_class_name(match["label"]) for match in matches.values()}
        if (
            len(matches) == len(names)
            and len(groups) > 1
            and 1 < len(labels) < len(names)
            and (find_split_names(groups) == groups or classify_identifiers(groups) == "subject")
            and not classify_identifiers(labels)
        ):
            return {name: (match["group"], match["label"]) for name, match in matches.items()}
    return {}


def classify_identifiers(names: Collection[str]) -> IdentifierKind | None:
    """Return what a series of numbered names, such as ``p01`` and ``p02``, identifies.

    Parameters
    ----------
    names : collection of str
        Distinct directory names of one level.

    Returns
    -------
    {"subject", "clip", "session", "number"} or None
        The kind whose pattern most of the names match, if any.
    """
    for kind, pattern in _IDENTIFIER_PATTERNS.items():
        match_count = sum(bool(pattern.fullmatch(" ".join(split_words(name)))) for name in names)
        if 2 * match_count > len(names):
            return kind
    return None


def parse_file_name(name: str) -> SampleMetadata | None:
    """Decode a JAFFE name (``KA.HA1.29.tiff``) or a KDEF name (``AF01HAHL.JPG``).

    Parameters
    ----------
    name : str
        File name without directories.

    Returns
    -------
    SampleMetadata or None
        Label, subject and yaw; None for any other name.
    """
    if match := _JAFFE_PATTERN.match(name.upper()):
        return SampleMetadata(_CLASS_CODES[match[2]], match[1], 0.0)
    if match := _KDEF_PATTERN.match(name.upper()):
        return SampleMetadata(_CLASS_CODES[match[2]], match[1], _YAW_CODES[match[3]])
    return None


def parse_descriptive_name(name: str) -> SampleMetadata | None:
    """Decode a file name that spells out one expression, such as ``ann_happy_2.jpg``.

    Parameters
    ----------
    name : str
        File name without directories.

    Returns
    -------
    SampleMetadata or None
        The expression as the label and the words before it as the subject; None unless exactly
        one word is an expression.
    """
    words = split_words(name.rpartition(".")[0])
    indices = [index for index, word in enumerate(words) if _is_expression_word(word)]
    if len(indices) != 1:
        return None
    prefix, label = words[: indices[0]], get_class_name(words[indices[0]])
    if prefix[-1:] in (("no",), ("non",), ("not",)):
        prefix, label = prefix[:-1], f"{prefix[-1]} {words[indices[0]]}"
    return SampleMetadata(label, " ".join(prefix))
