"""Histories that go on in filler: a file's sessions, or chat about coined things that no question turns on."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import product
from math import isqrt

from memcurve_contract.wire import Source
from memcurve_workloads.files.times import rfc3339
from memcurve_workloads.model import Event, Question, Workload, WorkloadError
from memcurve_workloads.planting.wording import words_of
from memcurve_workloads.pooling import RealFiller
from memcurve_workloads.synthetic.chance import draws

DRAWS = 6
"""Random integers that one text takes."""

# Frames hold function words alone. Their slots are a coined name, two things, an action and a quality.
_FRAMES = {
    "user": (
        "How do I {3} the {0} {1} without the {2}?",
        "Is the {0} {1} too {4} for this {2}?",
        "I should {3} the {1} from {0}, but the {2} is so {4}.",
        "Can you {3} a {1} if the {0} {2} is already {4}?",
        "That {0} {1} was rather {4}. Should we {3} it, or just the {2}?",
        "What about the {4} {1} by {0}? I could {3} it along with the {2}.",
        "We were about to {3} the {1}, and then there was this {4} {2} from {0} as well.",
        "Why is my {0} {1} still {4}?",
    ),
    "assistant": (
        "You could {3} the {0} {1}, and then the {2} should be less {4}.",
        "If the {1} is {4}, {3} it before you do anything with the {0} {2}.",
        "A {0} {1} is often quite {4}, so I would {3} the {2} instead.",
        "Either will do. The {1} from {0} is more {4}, while the {2} is the one that you can {3} yourself.",
        "Do not {3} the {2} until the {0} {1} is {4} enough.",
        "That may be because of the {4} {2}. Did you {3} the {0} {1} at all?",
    ),
}
_BARE_FRAME = "{3} {0} {1}, {4} {2}."
# fmt: off
_THINGS = (
    "apron", "awning", "basket", "battery", "bench", "blanket", "blender", "bolt", "bottle", "bracket", "broom",
    "bucket", "cable", "candle", "carpet", "carton", "casserole", "ceiling", "charger", "chimney", "colander", "crate",
    "curtain", "cushion", "doormat", "drawer", "duvet", "envelope", "faucet", "filter", "flask", "folder", "freezer",
    "funnel", "gutter", "hammock", "handle", "heater", "hinge", "hose", "jar", "jug", "kettle", "ladder", "ladle",
    "lamp", "lantern", "lid", "mattress", "mirror", "mop", "napkin", "nozzle", "oven", "parcel", "peg", "pillow",
    "planter", "plug", "printer", "radiator", "rake", "ribbon", "router", "rug", "saucepan", "scarf", "shelf", "shovel",
    "shutter", "sieve", "socket", "sofa", "spatula", "sponge", "stapler", "stool", "strap", "teapot", "thermos", "tile",
    "toaster", "towel", "tray", "trolley", "umbrella", "valve", "vase", "wardrobe", "whisk", "wrench", "zipper",
)
_ACTIONS = (
    "adjust", "assemble", "carry", "clean", "cover", "descale", "drain", "dry", "dust", "empty", "fasten", "fold",
    "glue", "hang", "inspect", "label", "loosen", "measure", "move", "oil", "pack", "polish", "recycle", "refill",
    "replace", "rinse", "rotate", "sand", "scrub", "seal", "soak", "stack", "swap", "tighten", "varnish", "wipe",
)
_QUALITIES = (
    "bent", "brittle", "bulky", "cheap", "cracked", "crooked", "damp", "dented", "dull", "faded", "flimsy", "glossy",
    "greasy", "heavy", "hollow", "narrow", "noisy", "rough", "rusty", "scratched", "shallow", "slippery", "smooth",
    "squeaky", "sticky", "stiff", "sturdy", "tangled", "uneven", "warped", "wobbly", "worn",
)
# fmt: on
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
_STEM_LETTERS = 4
_FIRST_WORDS = 50
_NEW_WORDS_RATE = 40
_MOST_EVENTS = 10**9
_SESSION = 20
_DAY_MINUTES = 24 * 60
_FIRST_DAY = datetime(1, 1, 1, tzinfo=UTC)
_CLOCK = [f"T{minute // 60:02}:{minute % 60:02}:00" for minute in range(_DAY_MINUTES)]


class SmallTalk:
    def __init__(self, questions: Iterable[Question]) -> None:
        self._asked: set[bytes] = set()
        answers: set[frozenset[bytes]] = set()
        for question in questions:
            self._asked.update(*map(words_of, (question.text, *question.answer_parts)))
            answers.update(frozenset(words) for part in question.answer_parts if (words := words_of(part)))
        # Even a function word can be a whole answer.
        self._frames = {
            source: [frame for frame in frames if not _holds_any(frame, answers)] or [_BARE_FRAME]
            for source, frames in _FRAMES.items()
        }
        stems = set(map(_stem, self._asked))
        self._things, self._actions, self._qualities = (
            [word for word in words if _stem(word.encode()) not in stems] or [*map(self._coined, range(len(words)))]
            for words in (_THINGS, _ACTIONS, _QUALITIES)
        )

    def text(self, source: str, number: int, chances: Sequence[int]) -> str:
        """The text of a history's filler event of this number."""
        frame, name, thing, other, action, quality = chances
        frames, things, actions, qualities = self._frames[source], self._things, self._actions, self._qualities
        # Heaps' law: the vocabulary grows with the root of the text. The second remainder favours its early words.
        known = _FIRST_WORDS + _NEW_WORDS_RATE * isqrt(number)
        return frames[frame % len(frames)].format(
            self._coined(name % (1 + (frame >> 8) % known)).title(),
            things[thing % len(things)],
            things[other % len(things)],
            actions[action % len(actions)],
            qualities[quality % len(qualities)],
        )

    def _coined(self, number: int) -> str:
        """No planted name or value ends in x."""
        word, number = "x", number + len(_SYLLABLES)
        while number:
            number, syllable = divmod(number, len(_SYLLABLES))
            word = _SYLLABLES[syllable] + word
        while word.encode() in self._asked:
            word += "x"
        return word


def _stem(word: bytes) -> bytes:
    return word.removesuffix(b"s")[:_STEM_LETTERS]


def _holds_any(frame: str, answers: set[frozenset[bytes]]) -> bool:
    words = {word for word in words_of(frame) if not word.isdigit()}
    return any(answer <= words for answer in answers)


class Filled:
    """Filler events are a minute apart. Without a `source` they are generated, and take turns between the roles."""

    def __init__(
        self, real: Workload, lengths: Sequence[int], seed: int, length: int, source: RealFiller | None = None
    ) -> None:
        self._real = real
        self._real_lengths = lengths
        self._seed = seed
        self.lengths = tuple(max(own, length) for own in lengths)
        if (added := sum(self.lengths) - sum(lengths)) > _MOST_EVENTS:
            raise WorkloadError(
                f"options.filler: {len(lengths):,} agents of {length:,} events need {added:,} events of filler, and "
                f"the most is {_MOST_EVENTS:,}. A stage counts each agent's events, so lower the last one."
            )
        self._source = source
        if not source:
            self._talk = SmallTalk(real.questions(max(lengths), None))
        elif (most := min(own + source.most(history) for history, own in enumerate(lengths))) < length:
            raise WorkloadError(
                f"options.filler: {source.provenance.name} has text for histories of {most:,} events, and the plan "
                f"needs {length:,}. Ask for at most {most:,}, name a larger file, or use --filler true to generate it."
            )

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        own, stop = self._real_lengths[history], min(stop, self.lengths[history])
        if start < own:
            yield from self._real.events(history, start, min(stop, own))
        if stop > own:
            yield from self._filler(history, max(start - own, 0), stop - own)

    def _filler(self, history: int, start: int, stop: int) -> Iterator[Event]:
        first_minute, zone = self._start(history)
        turns = self._source.events(history, start, stop) if self._source else self._generated(history, start, stop)
        for number, (text, _, session, source) in enumerate(turns, start):
            day, minute = divmod(first_minute + number, _DAY_MINUTES)
            yield Event(text, _date(day) + _CLOCK[minute] + zone, f"filler session {session}", source)

    def _generated(self, history: int, start: int, stop: int) -> Iterator[tuple[str, None, int, Source]]:
        for session in range(start // _SESSION, (stop - 1) // _SESSION + 1):
            chances = draws(f"filler/{self._seed}/{history}/{session}", _SESSION * DRAWS)
            for number in range(max(start, session * _SESSION), min(stop, (session + 1) * _SESSION)):
                source: Source = "assistant" if number % 2 else "user"
                at = number % _SESSION * DRAWS
                yield self._talk.text(source, number, chances[at : at + DRAWS]), None, session, source

    def _start(self, history: int) -> tuple[int, str]:
        """The first minute and the offset, by the clock of the last real event."""
        own = self._real_lengths[history]
        (last,) = self._real.events(history, own - 1, own)
        time = datetime.fromisoformat(last.time)
        minute = (time.replace(tzinfo=UTC) - _FIRST_DAY) // timedelta(minutes=1) + _DAY_MINUTES + 1
        if (minute + self.lengths[history] - own) // _DAY_MINUTES > date.max.toordinal():
            raise WorkloadError(
                f"options.filler: a history ends in the year {time.year}, and its filler would run past 9999. "
                "Correct the time of its last event."
            )
        return minute, rfc3339(time.replace(microsecond=0))[len("2025-01-01T00:00:00") :]


@lru_cache(maxsize=16)
def _date(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()
