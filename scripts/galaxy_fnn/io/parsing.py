"""Parse the text of cells as missing values, booleans and categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from galaxy_fnn import limits

# Spreadsheet errors in English, German and French, and the codes of statistics programs, cBioPortal and the GDC.
MISSING_VALUES = frozenset(
    [
        *("", "na", "n/a", "n.a.", "n.a", "n.d.", "n.d", "n/d", "nan", "nat", "null", "<na>", "\\n", "missing"),
        *("?", "-", "--", "---", "–", "—", ".", "not available", "[not available]", "[not applicable]"),
        *("[not evaluated]", "[not reported]", "[unknown]", "[discrepancy]", "[pending]"),
        *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"),
        *("#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#error!"),
        *(f"err:{number}" for number in range(501, 540)),
    ]
)
# These can be levels of a categorical column, so they are missing values only among numbers and dates.
NUMERIC_MISSING_VALUES = MISSING_VALUES | {
    *("none", "unknown", "unk", "nd", "nr", "nq", "not detected", "not done", "not measured", "not reported"),
    *("not applicable", "undetermined", "undetected", "no ct", "bdl", "blq", "bql", "lod", "loq", "error", "err"),
    *("qns", "tnp", "pending", "invalid", "failed"),
    *(
        f"{sign}{space}{limit}"
        for sign in "<>"
        for space in ("", " ")
        for limit in ("lod", "loq", "lloq", "uloq", "dl")
    ),
}
TRUE_WORDS = ("true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui")
FALSE_WORDS = ("false", "no", "n", "f", "0", "falsch", "nein", "faux", "non")
BOOLEANS = dict.fromkeys(TRUE_WORDS, 1.0) | dict.fromkeys(FALSE_WORDS, 0.0)
INITIAL_PAIRS = ({"y", "n"}, {"t", "f"}, {"m", "f"}, {"m", "w"})  # which people type in either case
MIN_CASE_VARIANT_FRACTION = 0.2


def normalize_text(cell: str) -> str:
    """Give one spelling to text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("\0", "").split())


def normalize_key(cell: str, keep_case: bool = False) -> str:
    """Return what two cells share if they name the same category, class or column. Models store these keys."""
    cell = unicodedata.normalize("NFKC", normalize_text(cell))
    cell = re.sub(r"^(-?\d+)[.,]0+$|^(.*[^\W\d_]{2})\.$", r"\1\2", cell)  # 12.0 is 12, and "male." is male
    return cell if keep_case else cell.casefold()


@lru_cache(limits.MAX_COLUMNS)
def normalize_name(name: str) -> str:
    return re.sub(r"[\s_]+", "_", normalize_key(name).lstrip("#").strip())


def find_levels(spellings: Sequence[str], levels: Sequence[str], keep_case: bool) -> list[int]:
    """Return the index of each spelling among the keys `levels`, or -1.

    Spreadsheets respell cells: 012 as 12, 428.20 as 428.2, and yes as TRUE. These match if only one level can be meant.
    """
    index_by_key = {level: index for index, level in enumerate(levels)}
    keys = [normalize_key(spelling, keep_case) for spelling in spellings]
    if all(key in index_by_key for key in keys):
        return [index_by_key[key] for key in keys]
    has_booleans = are_booleans([level for level in levels if level.casefold() in BOOLEANS]) or {*levels} <= {*"01", ""}
    values = [_get_canonical_value(level, has_booleans) for level in levels]
    counts = Counter(values)
    index_by_value = {value: index for index, value in enumerate(values) if counts[value] == 1}
    return [index_by_key.get(key, index_by_value.get(_get_canonical_value(key, has_booleans), -1)) for key in keys]


def are_booleans(keys: Collection[str]) -> bool:
    """Initials must form a pair, since T and N may mean tumor and normal."""
    words = {key.casefold() for key in keys}
    initials = {word for word in words if len(word) == 1 and word.isalpha()}
    is_pair = any(initials <= pair for pair in INITIAL_PAIRS)
    return len(words) > 1 and is_pair and words <= BOOLEANS.keys() and not words <= {"0", "1"}


def _get_canonical_value(key: str, has_booleans: bool) -> float | str:
    if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", key):
        return float(key)
    return BOOLEANS.get(key.casefold(), key) if has_booleans else key


@dataclass(frozen=True)
class Categories:
    codes: np.ndarray  # for each row, an index into `spellings`, or -1 for a missing value
    spellings: list[str]

    def __getitem__(self, row_indices: np.ndarray) -> "Categories":
        return Categories(self.codes[row_indices], self.spellings)

    def __len__(self) -> int:
        return len(self.codes)

    def count_spellings(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:]

    def compute_match_fraction(self, pattern: str) -> float:
        """Of the non-missing cells with the first 1,000 spellings. Unlike Arrow, `re` compiles a pattern only once."""
        counts = self.count_spellings()[:1000]
        is_match = [re.search(pattern, spelling.strip()) is not None for spelling in self.spellings[:1000]]
        return float(counts[is_match].sum() / counts.sum()) if counts.any() else 0.0

    def map_spellings(self, values: Sequence[float], missing_value: float) -> np.ndarray:
        """Return, for each row, the entry of `values` at the index of its spelling."""
        return np.array([*values, missing_value]).take(self.codes)

    def is_boolean(self) -> bool:
        return len(self.spellings) <= 30 and are_booleans([normalize_key(spelling) for spelling in self.spellings])

    def is_case_sensitive(self) -> bool:
        """Whether case carries meaning: in genotypes (AA, Aa, aa), and in letters that are frequent in both cases."""
        variants: dict[str, Counter[str]] = {}
        for spelling, count in zip(self.spellings, self.count_spellings().tolist(), strict=True):
            variants.setdefault(normalize_key(spelling), Counter())[normalize_key(spelling, keep_case=True)] += count
        collisions = {key: cased for key, cased in variants.items() if len(cased) > 1}
        if any(re.fullmatch(r"(?:([a-z])[/|]?\1)+", key) for key in collisions):
            return True
        if set(variants) in INITIAL_PAIRS or self.is_boolean():
            return False
        return any(
            len(key) == 1 and (len(variants) == 1 or min(cased.values()) >= MIN_CASE_VARIANT_FRACTION * cased.total())
            for key, cased in collisions.items()
        )

    def merge_spellings(self, keep_case: bool | None = None) -> "Categories":
        """Keep one entry for each key, under its most frequent spelling. By default the values decide `keep_case`."""
        keep_case = self.is_case_sensitive() if keep_case is None else keep_case
        keys = [normalize_key(spelling, keep_case) for spelling in self.spellings]
        if self.is_boolean():
            keys = [str(BOOLEANS[key.casefold()]) for key in keys]
        spelling_by_key: dict[str, str] = {}
        for index in np.argsort(-self.count_spellings(), kind="stable"):
            spelling_by_key.setdefault(keys[index], normalize_text(self.spellings[index]))
        code_by_key = {key: code for code, key in enumerate(spelling_by_key)}
        return Categories(self.map_spellings([code_by_key[key] for key in keys], -1), list(spelling_by_key.values()))


def parse_categories(text: pa.Array, is_missing: Callable[[str], bool]) -> Categories:
    encoded = text.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    is_present = np.array([not is_missing(spelling) for spelling in spellings], dtype=bool)
    codes = np.where(is_present, np.cumsum(is_present) - 1, -1).astype(np.int32)[encoded.indices.to_numpy()]
    return Categories(codes, [spelling for spelling, keep in zip(spellings, is_present, strict=True) if keep])
