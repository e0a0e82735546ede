"""Names, made of everyday words that recur. What a question's gold rests on is one-to-one with the episode's number."""

from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from memcurve_workloads.synthetic.chance import Scatter
from memcurve_workloads.synthetic.concepts import CASE_PARTS, CITIES, CUSTOMERS, Concept


def _words(table: str) -> tuple[str, ...]:
    return tuple(table.split())


# No word of the first three lists is in another, or in a template, so a service's words single out its notes.
_HEADS = _words("""
    acorn alder alpine amber apple arctic arrow ash aspen autumn azure bamboo barley bay beech berry birch black blue
    bold bramble brass brave briar bright bronze brown calm candle canyon cedar chalk cherry chestnut cinder clay clear
    clever cloud clover coal cobalt cocoa cold comet copper coral cotton cream crimson crown crystal cypress daisy dark
    dawn deep desert dew diamond dusk dust east ebony elder elm ember emerald fair feather fern fig fire flame flax
    flint fog frost garnet gentle ginger glass gold granite grand grape gravel great green grey happy harvest hawthorn
    hay hazel heather hickory holly honey ice indigo iris iron ivory ivy jade jasmine juniper keen king lark laurel lava
    leaf lemon light lilac lily lime linden little lone long lotus lucky lunar mango maple marble merry mild mint mist
    moon moss mulberry nettle night noble north nut oak oat ocean olive onyx opal orange orchid palm peach pear pearl
    pebble pepper pine pink plum polar poplar poppy prairie proud purple quartz queen quiet rain rapid red reed rock
    rose rowan royal ruby rust rye saffron sage salt sand scarlet shadow sharp silk silver sky slate smoke snow solar
    south spring spruce star steel stone storm summer sun swift thistle thorn thunder timber velvet violet walnut west
    wheat white wild willow wind winter""")
_ANIMALS = _words("""
    alpaca ant antelope badger bat bear beaver bee beetle bison boar buffalo bull camel canary carp cat cheetah cobra
    cod colt condor cougar coyote crab crane cricket crow cuckoo deer dingo dog dolphin donkey dove dragon duck eagle
    eel elephant elk emu falcon ferret finch flamingo fox frog gazelle gecko giraffe goat goose gorilla gull hamster
    hare hawk hedgehog heron herring hippo hornet horse hound hyena iguana jackal jaguar jay kangaroo kitten koala lamb
    lemur leopard lion lizard llama lobster lynx magpie mole monkey moose moth mouse mule newt octopus orca ostrich
    otter owl ox oyster panda panther parrot peacock pelican penguin pigeon pike pony puffin puma quail rabbit raccoon
    raven rhino robin salmon seal shark sparrow spider squid squirrel stag swan tiger toad trout turtle whale wolf""")
_KINDS = _words("api auth billing cache gateway indexer ledger mailer proxy queue router store sync worker")
_ENDINGS = _words("""
    acre bank barn beck bend bluff borough bottom bourne bridge brook burn bury bush by camp castle chapel chester
    church cliff combe corner cott court cove creek crest croft cross dale dean dell den ditch don down edge end falls
    farm fell fence ferry field fold ford fort garden gate glade glen grange grove hall ham harbour hatch haven head
    heath hedge hill hollow holm holt home hope horn house hurst isle keep knoll lake land lane lawn ley lock lodge
    manor mark market marsh mead meadow mere mill mont moor more mount mouth park pass path peak point pond pool
    port ridge river road row shaw shire shore side smith son stead stock stow stream street ton tower town trail vale
    valley view ville wall water wick""")
_FIRST_NAMES = _words("""
    Aaron Abel Ada Adam Aisha Alan Alba Alice Amir Amy Andre Anita Arjun Arthur Bea Bella Ben Bianca Boris Bruno
    Caio Carla Carmen Cecil Chen Chloe Clara Colin Dara David Denis Diana Diego Dora Edith Edgar Elena Elif Emma
    Eric Esther Ethan Farid Fatima Felix Fiona Frank Freya Gavin Gemma George Gloria Greta Hana Harold Hassan Helen
    Henry Hugo Ian Imran Ines Irene Isaac Ivan Jack Janet Joel Jonas Julia Karim Karen Kemi Kenji Kevin Lara Leila
    Leo Linda Lucas Luis Mabel Marco Marta Maya Mei Milo Nadia Naomi Neil Nina Noah Noor Olga Oliver Omar Oscar
    Pablo Paula Peter Priya Rafa Ravi Rita Roger Rosa Ruth Samir Sara Simon Sofia Sven Tariq Tessa Thomas Tina Uma
    Vera Victor Walter Wei Wendy Xavier Yara Yuki Yusuf Zoe Zuri""")

_POOLS = (1, 64, 8, 512, 2, 128, 16, 1024, 4, 256, 32, 2048)
"""Episodes take a service's name from these pools in turn, so a name's frequency follows Zipf's law at any size, and
how many services share one does not depend on their age. Any few pools in a row are a fair mix."""
_COMMONEST_LEVEL = 4
"""The 2**4 commonest surnames are equally so, since one far commoner would put answers in a context by chance."""

_CLIENTS = [
    Concept(
        *(f"({word} {who} {where})" for word, who, where in zip(("for", "for", "para", "para"), *pair, strict=True))
    )
    for pair in product(CUSTOMERS, CITIES)
]
_SERVICE_NAMES = len(_HEADS) * len(_ANIMALS)
_SURNAMES = len(_HEADS) * len(_ENDINGS)
_LEVELS = _SURNAMES.bit_length() - 1 - _COMMONEST_LEVEL
_INCIDENTS = 4
_LOWEST_INCIDENT = 10_000_000
_CASES = prod(len(concepts) for concepts in CASE_PARTS.values())


class Service(NamedTuple):
    """A name and a client, as notes and as questions word them. Others have the name, or the client, and none both."""

    name: str
    en: str
    en_reworded: str
    pt: str
    pt_reworded: str


class Names:
    """They depend on the seed alone, so all histories share them."""

    def __init__(self, seed: int) -> None:
        self._names = Scatter(f"names/{seed}", _SERVICE_NAMES)
        self._clients = Scatter(f"clients/{seed}", len(_CLIENTS))
        self._incidents = Scatter(f"incidents/{seed}", 9 * _LOWEST_INCIDENT)
        self._cases = Scatter(f"cases/{seed}", _CASES)
        self._surnames = _surnames()

    def service(self, episode: int, *, near_miss: bool = False) -> Service:
        """A near miss exists nowhere, and is named much like the real one."""
        turn, pool = divmod(episode, len(_POOLS))
        place, namesake = _shared(turn, _POOLS[pool], len(_CLIENTS))
        number = self._names.at(place * len(_POOLS) + pool)
        animal, head = divmod(number, len(_HEADS))
        name = f"{_HEADS[head]}-{_ANIMALS[animal]}-{_KINDS[(number + near_miss) % len(_KINDS)]}"
        en, en_reworded, pt, pt_reworded = _CLIENTS[self._clients.at(number + namesake)]
        return Service(name, f"{name} {en}", f"{name} {en_reworded}", f"{name} {pt}", f"{name} {pt_reworded}")

    def incidents(self, episode: int) -> list[str]:
        return [f"INC-{_LOWEST_INCIDENT + n}" for n in self._incidents.run(episode * _INCIDENTS, _INCIDENTS)]

    def case(self, episode: int) -> dict[str, Concept]:
        number = self._cases.at(episode)
        case = {}
        for part, concepts in CASE_PARTS.items():
            number, choice = divmod(number, len(concepts))
            case[part] = concepts[choice]
        return case

    def team(self, episode: int) -> str:
        """No two episodes have one."""
        surname, animal = _shared(episode, len(_HEADS), len(_ANIMALS))
        return f"{self._surnames[surname]}-{_ANIMALS[(surname + animal) % len(_ANIMALS)].title()}"

    def people(self, episode: int, shift: int, draws: list[int]) -> list[str]:
        """An owner, who owns nothing else under one `shift`, and for each draw someone who may turn up anywhere."""
        surname, first = _shared(episode, len(_HEADS), len(_FIRST_NAMES))
        first, step, size = first + surname + shift, 1 + draws[0] % 29, len(_FIRST_NAMES)
        surnames = [self._surnames[surname], *map(self.surname, draws)]
        return [f"{_FIRST_NAMES[(first + step * n) % size]} {surname}" for n, surname in enumerate(surnames)]

    def surname(self, draw: int) -> str:
        """By Zipf's law: each doubling of rank is as likely as any other. Libraries and clusters bear them too."""
        draw, level = divmod(draw >> 8, _LEVELS)
        ranks = 1 << _COMMONEST_LEVEL + level
        return self._surnames[ranks + draw % ranks]


def _shared(number: int, pool: int, room: int) -> tuple[int, int]:
    """One to one: a name, and a place among those that share it. A pool's names fill evenly, then others one by one."""
    if number < pool * room:
        return number % pool, number // pool
    return divmod(number, room)


@cache
def _surnames() -> list[str]:
    """By rank."""
    numbers = Scatter("surnames", _SURNAMES).run(0, _SURNAMES)
    return [(_HEADS[number % len(_HEADS)] + _ENDINGS[number // len(_HEADS)]).title() for number in numbers]
