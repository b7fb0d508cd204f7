"""What a JSON key says of the value under it, where the value has no shape to give it away."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from garim.gate.files.fields import known_by
from garim.gate.passage import Passage
from garim.gate.tools.screening.escapes import Edits
from garim.tokens.edits import Edit

_SHAPELESS = ("person", "address")
_KOREAN_NAME = re.compile(
    "(?:[김이박최정강조윤장임한오서신권황안송류유전홍고문양손배백허남심노하곽성차주우구민진]"
    "|남궁|황보|제갈|선우|독고)[가-힣]{2}"
)


def by_keys(
    passage: Passage,
    kinds: Collection[str],
    rest: Callable[[Sequence[str]], Edits],
    texts: Sequence[str],
    keys: Sequence[str | None],
) -> Edits:
    """Hide whole the values of `kinds` whose key names that kind, and give `rest` the others."""
    placed: dict[str, dict[int, str]] = defaultdict(dict)
    known = {key: it for key in set(keys) if key and (it := known_by(key))}
    for index, key in enumerate(keys):
        if key in known and (kind := known[key].kind) in _SHAPELESS and kind in kinds:
            value = texts[index].removeprefix(f"{key}: ").strip()
            # A repository or a sheet has a `name` too.
            fits = _KOREAN_NAME.fullmatch if key.lower() == "name" else known[key].fits
            if fits(value) and not passage.screens.syntax.find(value):
                placed[kind][index] = value
    edits: Edits = {}
    for kind, values in placed.items():
        tokens = passage.cells(kind, list(values.values()))
        for (index, value), token in zip(values.items(), tokens, strict=True):
            start = texts[index].rindex(value)
            edits[index] = [Edit(start, start + len(value), token)]
    return rest(["" if index in edits else text for index, text in enumerate(texts)]) | edits
