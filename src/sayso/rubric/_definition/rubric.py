"""What a rubric is."""

from __future__ import annotations

import difflib
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_serializer,
    model_validator,
)

from sayso.rubric._definition.checks import CheckFunction, Count, NamedFunction
from sayso.rubric._definition.scale import MAX_MARK, RANGE, TEN, Scale, top_mark_in
from sayso.rubric._texts.documents import digest

MAX_DIMENSIONS = 100

_ALIASES = {"intent": "rubric_intent", "behavior": "behaviour", "score_bands": "bands"}
_PLAIN_ALREADY = re.compile("[a-z]+(?:_[a-z]+)*")
# The signs that tell C from C++ and C# stay.
_NOT_A_WORD = re.compile(r"[^\w+#]|(?<![\w+])[+#]")


def plain_key(key: object) -> str:
    """`Rubric Intent`, `rubricIntent` and `RUBRIC-INTENT` as `rubric_intent`."""
    if _PLAIN_ALREADY.fullmatch(text := str(key)):
        return text
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFC", text))
    return re.sub("_+", "_", _NOT_A_WORD.sub(_separator, text)).strip("_").casefold()


def _separator(sign: re.Match[str]) -> str:
    """An underscore for punctuation. Combining marks, such as Hindi and Thai vowels, are not `\\w` but must stay."""
    return sign[0] if unicodedata.category(sign[0])[0] == "M" else "_"


class _LenientModel(BaseModel):
    """A model read from a hand-written file: keys may be in any case, and a blank value means the default."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @classmethod
    def _fields_of(cls, data: Mapping[Any, Any]) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for written, value in data.items():
            key = _ALIASES.get(plain_key(written), plain_key(written))
            if given.get(key) is not None and value is not None and key in cls.model_fields:
                raise ValueError(f"the key {key!r} is given twice")
            given[key] = given.get(key) if value is None else value
        absent = cls.model_fields.keys() - given.keys()
        # Other tools' files carry keys of their own, so only a likely typo is refused.
        for key in given.keys() - cls.model_fields.keys():
            if meant := difflib.get_close_matches(key, absent, n=1, cutoff=0.82):
                raise ValueError(f"unknown key {key!r}; did you mean {meant[0]!r}?")
        return {key: value for key, value in given.items() if value is not None}

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        return cls._fields_of(data) if isinstance(data, Mapping) else data

    @model_serializer(mode="wrap")
    def _without_unset_additions(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """Leave out `scale` and `needs_reference` when unset, so that older rubrics keep their stored hashes."""
        return {key: value for key, value in dump(self).items() if value or key not in ("scale", "needs_reference")}


class Band(_LenientModel):
    min: int = Field(ge=0, le=MAX_MARK)
    max: int = Field(ge=0, le=MAX_MARK)
    description: str = Field(min_length=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError("min is above max")
        return self


class Dimension(_LenientModel):
    """One quality that a rubric scores.

    Attributes:
        id: Its key in results. The default is made from `name`.
        name: Its name for people. The default is `id`.
        description: What a good target does.
        evidence_instructions: Which passages the judge should cite.
        weight: Its share in the aggregate, relative to the other dimensions.
        hedge: Marks a matter of opinion. It is reported, and changes no score.
        behaviour: Whether it is about what code does, so that documentation alone cannot prove it.
        bands: What ranges of marks mean, as in `{"0-3": "vague", "4-10": "specific"}`.
        check: A count, as in `{"count": "words", "max": 200}`, or a function of the text, used in place of the judge.
        scale: What the judge marks on, if not 0 to 10. Its bands are on this scale too.
    """

    id: str = Field(min_length=1, max_length=100)
    name: str = Field(min_length=1)
    description: str = ""
    evidence_instructions: str = ""
    weight: Annotated[int | float, Field(ge=0, le=1e9)] = 1
    hedge: bool = False
    behaviour: bool = True
    bands: list[Band] = Field([], max_length=11)
    check: Count | NamedFunction | CheckFunction | None = None
    scale: Scale | None = None

    @property
    def marks(self) -> Scale:
        """The scale that the judge marks on: `scale`, or else 0 to 10."""
        return self.scale or TEN

    @classmethod
    def _fields_of(cls, data: Mapping[Any, Any]) -> dict[str, Any]:
        given = super()._fields_of(data)
        if isinstance(given.get("name"), str):
            given.setdefault("id", plain_key(given["name"]))
        if "id" in given:
            given.setdefault("name", given["id"])
        return given

    @field_validator("description", "evidence_instructions", mode="before")
    @classmethod
    def _lines_as_text(cls, text: Any) -> Any:
        return "\n".join(text) if isinstance(text, list) and all(isinstance(line, str) for line in text) else text

    @field_validator("bands", mode="before")
    @classmethod
    def _bands_by_range(cls, bands: Any) -> Any:
        if not isinstance(bands, Mapping):
            return bands
        listed = []
        for scores, description in bands.items():
            if not (match := RANGE.fullmatch(str(scores).strip())):
                raise ValueError(f"{scores!r:.40} is not a score or a range such as 4-6")
            listed.append({"min": match[1], "max": match[2] or match[1], "description": description})
        return listed

    @field_validator("check", mode="plain")
    @classmethod
    def _one_kind_of_check(cls, check: Any) -> Any:
        if isinstance(check, Mapping):
            given = {plain_key(key): value for key, value in check.items()}
            return (NamedFunction if "function" in given else Count).model_validate(given)
        if callable(check) or isinstance(check, NamedFunction):
            return check
        raise ValueError("expected a count such as {count: words, max: 200}, or a Python function")

    @field_serializer("check")
    def _check_as_data(self, check: object) -> dict[str, Any] | None:
        if isinstance(check, BaseModel):
            return check.model_dump()
        return None if check is None else {"function": getattr(check, "__qualname__", type(check).__qualname__)}

    @model_validator(mode="after")
    def _says_what_to_judge(self) -> Self:
        if not (self.description or self.evidence_instructions or self.bands or self.check):
            raise ValueError("it needs a description")
        return self


class Rubric(_LenientModel):
    """The dimensions to score, and what they are for. `load_rubric` reads one from a dict or a file.

    Attributes:
        rubric_intent: What the assessment is for. The judge sees it.
        target_type: What kind of thing is judged, in a few words.
        rubric_source: Where it came from: `provided`, `class-template` (bundled) or `synthesized` (by the model).
        scale: The scale of each dimension that states none.
        needs_reference: Whether it is an error to use it without a reference answer.
        dimensions: From 1 to 100 of them.

    Example:
        clarity = Dimension(id="clarity", name="Clarity", description="Says what to do next.", weight=2)
        rubric = Rubric(rubric_intent="Judge support replies.", dimensions=[clarity])
    """

    rubric_intent: str = ""
    target_type: str = "document"
    rubric_source: str = "provided"
    scale: Scale | None = None
    needs_reference: bool = False
    dimensions: list[Dimension] = Field(min_length=1, max_length=MAX_DIMENSIONS)

    @field_validator("dimensions")
    @classmethod
    def _on_their_scales(cls, dimensions: list[Dimension], info: ValidationInfo) -> list[Dimension]:
        if scale := info.data.get("scale"):
            dimensions = [each.model_copy(update={"scale": each.scale or scale}) for each in dimensions]
        for each in dimensions:
            if any(band.min < each.marks.min or band.max > each.marks.max for band in each.bands):
                raise ValueError(f"the bands of {each.id!r} go outside its scale of {each.marks}; state a `scale`")
        return dimensions

    @field_validator("dimensions", mode="before")
    @classmethod
    def _dimensions_by_id(cls, dimensions: Any) -> Any:
        if not isinstance(dimensions, Mapping):
            return dimensions
        # One dimension that lacks its list must not be read as a dimension for each of its keys.
        if any(plain_key(key) in Dimension.model_fields for key in dimensions):
            raise ValueError("expected a list of dimensions")
        entries = {
            key: entry if isinstance(entry, Mapping) else {"description": entry} for key, entry in dimensions.items()
        }
        return [{"id": key, **entry} for key, entry in entries.items()]

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        keys = [plain_key(dimension.id) or dimension.id for dimension in self.dimensions]
        for index, key in enumerate(keys):
            if key in keys[:index]:
                raise ValueError(f"two dimensions have the id {self.dimensions[index].id!r}")
        if not any(dimension.weight for dimension in self.dimensions):
            raise ValueError("every weight is 0")
        return self

    @property
    def sha256(self) -> str:
        """The hash of its JSON, with sorted keys."""
        return digest(json.dumps(self.model_dump(), sort_keys=True))

    @property
    def warnings(self) -> list[str]:
        """A sentence for each dimension whose bands or criteria seem to be written for another scale."""
        found = []
        for each in (each for each in self.dimensions if each.check is None):
            stated = top_mark_in(f"{each.description}. {each.evidence_instructions}") or top_mark_in(self.rubric_intent)
            banded = max((band.max for band in each.bands), default=None)
            for part, top in ("bands", banded), ("criteria", stated):
                if top is not None and top != each.marks.max:
                    found.append(
                        f"The {part} of {each.name} end at {top}, but it is marked from {each.marks}. "
                        f"If {top} is the top mark, state the rubric's `scale`."
                    )
                    break
        return found
