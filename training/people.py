"""Invents names of every sort that the model should find."""

from collections.abc import Callable, Mapping
from itertools import accumulate
from random import Random

from garim.detect.names.grammar import NAME_LABELS, TITLES
from training.romanise import spellings
from training.sources import DOUBLE_SURNAMES, Sources

HANJA_SURNAMES = (
    "金李朴崔鄭姜趙尹張林韓吳徐申權黃安宋全洪柳高文梁孫裵白許南沈盧河郭成車朱禹具閔劉"
    "陳池嚴蔡元千方孔玄咸卞廉呂秋都蘇石宣薛馬吉延表明奇王琴玉丁曺任兪田辛羅"
)
HANJA_GIVEN = (
    "敏民珉旻玟秀洙壽守樹俊準峻駿浚英永榮泳映瑛暎姬熙喜希禧智志知芝址賢炫鉉顯玹恩銀殷美眞珍鎭振"
    "辰成聖星盛晟誠浩鎬昊皓虎豪宇雨佑祐友瑞書敍舒姸娟延淵然連允潤胤夏河荷道度東棟在載宰才正貞晶"
    "靜廷庭定淑順純淳子玉哲澈喆吉童相尙祥常泰太兌基起琪奎圭錫碩奭勳薰勛惠慧京慶敬景炅善仙先宣鍾"
    "宗昌彰炳秉丙光重仲大德福明文武元源媛遠仁麟寅義禮藝睿雅娥兒彬斌承勝昇時始建健根煥桓燮植旭雄"
    "赫亨衡洪弘海熹花華和蘭麗香愛采彩素昭多恵柔裕有周珠柱"
)
STOCK_NAMES = ["홍길동"] * 4 + [
    "홍길순",
    "김철수",
    "이영희",
    "김갑동",
    "성춘향",
    "이몽룡",
    "임꺽정",
]
"""The names that forms and examples use."""

_NATIVE = """하늘 사랑 보람 이슬 슬기 아름 다솜 한별 한솔 한결 가을 여름 겨울 봄 별 솔 빛나 초롱
나래 누리 바다 소망 우리 새롬 아라 보라 미소 은별 샛별 단비 가람 으뜸 힘찬 다운 하나 두리 노을
기쁨 은혜 지혜 믿음"""
_OLD_HEADS = "순말복금옥영춘정명귀분점덕갑을병만봉칠삼용학길종상판막끝필두쌍언월"
_OLD_TAILS = "자순례숙희옥분녀임심덕남식수철길복만동배술출득근팔례년이선단섭"
_MIGRANTS = (
    """응우옌 쩐 레 팜 호앙 부 당 왕 리 장 류 천 자오 사토 스즈키 다나카 바트 무함마드 알리"""
)
_MIGRANT_GIVEN = (
    """티 반 흐엉 란 마이 투이 민 안 린 뚜언 훙 웨이 팡 밍 샤오 징 레이 유키 하루토 에르덴 하산"""
)


def weighted(random: Random, weights: Mapping[str, float]) -> Callable[[], str]:
    """Return a function that draws keys in proportion to their weights."""
    keys, totals = list(weights), list(accumulate(weights.values()))
    return lambda: random.choices(keys, cum_weights=totals)[0]


class People:
    """Draws names, one method for each sort."""

    def __init__(self, random: Random, sources: Sources) -> None:
        self._random, self._sources = random, sources
        births, elders = sources.births, sources.elders
        ranks = {name: 1 / (rank + 2) for rank, name in enumerate(sources.surnames)}
        self.surname = weighted(random, ranks | dict.fromkeys(DOUBLE_SURNAMES, 0.012))
        self._young, self._single, self._long = (
            weighted(random, {name: n**0.7 for name, n in births.items() if len(name) == size})
            for size in (2, 1, 3)
        )
        usual = {name: n + 1000 * elders.get(name, 0) for name, n in births.items()}
        self._commonest = weighted(random, {name: n for name, n in usual.items() if n > 9000})
        self._elder = weighted(random, {name: n**1.5 for name, n in elders.items()})
        self._nouns = {*sources.korean["noun"], *sources.korean["form"]}
        surnames = set(sources.surnames[:60])
        self._public = [name for name in sources.korean["person"] if self.is_plausible(name)]
        self._wordlike = [
            word
            for word in sources.korean["noun"]
            if word in sources.korean_frequency and word[0] in surnames
            if (len(word) == 2 and word[1] in births) or (len(word) == 3 and word[1:] in births)
        ]
        self._foreign = [name for name in sources.korean["foreign_pair"] if name.count(" ") < 3]

    def is_plausible(self, word: str) -> bool:
        """Say whether `word` is a surname and then a given name that is really in use."""
        given, sources = word[1:], self._sources
        used = sources.elders.get(given, 0) >= 4 or sources.births.get(given, 0) >= 100
        return len(given) == 2 and used and word[0] in sources.surnames

    def _one_of(self, *options: tuple[float, Callable[[], str]]) -> str:
        weights, draws = zip(*options, strict=True)
        return self._random.choices(draws, weights)[0]()

    def given(self) -> str:
        return self._one_of((3, self._young), (1, self._elder))

    def _any_given(self) -> str:
        choice = self._random.choice
        return self._one_of(
            (42, self._young),
            (34, self._elder),
            (5, lambda: self._elder()[0] + self._young()[1]),
            (4, lambda: choice(_OLD_HEADS) + choice(_OLD_TAILS)),
            (3, lambda: choice(_NATIVE.split())),
            (7, self._single),
            (3, lambda: self.given()[choice((0, 1))]),
            (1, self._long),
        )

    def korean(self) -> str:
        chance = self._random.random()
        if chance < 0.06:
            return self._random.choice(STOCK_NAMES if chance < 0.006 else self._public)
        if chance < 0.16:  # The commonest names must never be missed.
            return self._random.choice(self._sources.surnames[:5]) + self._commonest()
        name = self.surname() + self._any_given()
        # 정보 and 이용자 are possible names, but parents mostly avoid them.
        common = self._sources.korean_frequency.get(name, 0) > 2e-6 and name in self._nouns
        return self.korean() if common and self._random.random() < 0.8 else name

    def wordlike(self) -> str:
        """Draw a name that is an everyday word too. Only a label or an honorific gives it away."""
        word = self._random.choice(self._wordlike)
        return self.wordlike() if word in TITLES or word in NAME_LABELS else word

    def half_hidden(self) -> str:
        return self.surname() + self._random.choice("**O○") + self.given()[1]

    def short(self) -> str:
        return self.surname() + self.given()[self._random.randrange(2)]

    def spaced(self) -> str:
        gap = self._random.choice((" ", " ", " ", "  "))
        return self._one_of(
            (3, lambda: gap.join(self.korean())), (1, lambda: f"{self.surname()} {self.given()}")
        )

    def hanja(self) -> str:
        random = self._random
        surname = HANJA_SURNAMES[int(random.random() ** 2.5 * len(HANJA_SURNAMES))]
        given = random.choices(HANJA_GIVEN, k=random.choice((1, 2, 2, 2, 2, 2, 2, 2)))
        if random.random() < 0.25:
            given[random.randrange(len(given))] = self.any_hanja()
        return surname + "".join(given)

    def any_hanja(self) -> str:
        """Draw from the 4,888 Hanja of KS X 1001."""
        row, cell = self._random.randint(0xCA, 0xFD), self._random.randint(0xA1, 0xFE)
        return bytes((row, cell)).decode("euc-kr")

    def romanised(self) -> str:
        choice = self._random.choice
        surname = "".join(choice(spellings(s)[:1] * 3 + spellings(s)) for s in self.surname())
        first, second = (choice(spellings(syllable)) for syllable in self.given())
        given = choice(
            [f"{first}{second}".title()] * 3
            + [f"{first.title()}-{second}", f"{first}-{second}".title()]
            + [f"{first} {second}".title(), first.title() + second.title()]
        )
        surname = surname.title()
        name = choice([f"{surname} {given}", f"{given} {surname}"] * 4 + [f"{surname}, {given}"])
        return name.upper() if self._random.random() < 0.2 else name

    def foreign(self) -> str:
        choice = self._random.choice
        name = choice(self._foreign)
        migrant = [choice(_MIGRANTS.split()), *self._random.sample(_MIGRANT_GIVEN.split(), 2)]
        return choice(
            [name] * 6
            + [name.replace(" ", ""), name.split()[0], name.split()[-1]]
            + [choice(("", " ")).join(migrant[: choice((2, 3))])]
        )

    def _from(self, lists: dict[str, list[str]], locale: str | None = None) -> str:
        locale = locale if locale in lists else self._locale()
        name = self._random.choice(lists.get(locale, lists["en"]))
        if self._random.random() < 0.2:  # Most of the world's names are on no list.
            other = self._random.choice(lists.get(locale, lists["en"]))
            return name[: len(name) // 2 + 1] + other[len(other) // 2 :].lower()
        return name

    def _locale(self) -> str:
        english = self._random.random() < 0.45
        return self._random.choice(
            ["en_US", "en_US", "en"] if english else [*self._sources.last_names]
        )

    def first(self) -> str:
        return self._from(self._sources.first_names)

    def last(self) -> str:
        return self._from(self._sources.last_names)

    def english(self) -> str:
        choice, locale = self._random.choice, self._locale()
        first = self._from(self._sources.first_names, locale)
        last = self._from(self._sources.last_names, locale)
        initial = self.first()[0]
        rarer = [f"{first} {initial}. {last}", f"{first} {initial} {last}"] * 2 + [
            f"{first} {self.first()} {last}",
            f"{initial}. {last}",
            f"{first} {last}-{self.last()}",
            f"{first} {choice(('van', 'de', 'von', 'van der', 'da', 'bin', 'al'))} {last}",
            f"{first} {spellings(self.surname()[0])[0].title()}",
        ]
        return choice(rarer) if self._random.random() < 0.3 else f"{first} {last}"

    def anyone(self) -> str:
        """Draw a name as Korean business text has them."""
        return self._one_of(
            (86, self.korean),
            (5, self.foreign),
            (2, self.spaced),
            (0.7, self.half_hidden),
            (2, self.hanja),
            (3, self.romanised),
            (2, self.english),
        )
