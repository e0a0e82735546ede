import pytest

from memcurve_analysis.matching.phrases import exact_match, holds_all, token_f1
from memcurve_analysis.matching.refusals import is_refusal


def pairs(table):
    return [tuple(pair.strip().split(" / ")) for line in table.strip().splitlines() for pair in line.split(" | ")]


RIGHT = """
    20 dozen / 20
    1200 / $1,200 | 1,200 dollars / $1200 | $500 / 500 dollars | 1.5 / $1.50 | 4.0 / 4 | It is 25. / 25 | .5 / 0.5
    \u22125 °C / -5 | minus five / -5 | -$5 / $-5 | +5 / 5 | 5 below zero / -5 | - 5 hens / 5 | 1e3 / 1000
    1\u202f200 / 1200 | 1.200,50 € / €1,200.50 | 2,5 / 2.5 | 1,00,000 / 100000 | 1, 2, 3 / 2 | 1,2,3 / 2
    $400k / $400,000 | 1.2 million / 1,200,000 | $1.2m / 1200000 | 20 percent / 20% | 2½ years / 2.5 years
    three / 3 | 3 / three | twenty-five / 25 | two hundred and five thousand / 205000 | a dozen / 12
    two and a half years / 2.5 years | the One Piece film / One Piece | 500 euros / euros | two point five / 2.5
    10 to 12 hours / 10-12 hours | 10\u201312 hours / 10-12 hours | from 3 to 5 / 5 | Ford F150 / ford f150
    F-150 / 150
    16 GB / 16GB | 7pm / 7 pm | 6 p.m. / 6:00 pm | at 9:00 AM / 9:00 | 06:45 am / 6:45 AM | 555 123 4567 / 555-123-4567
    May 7, 2023 / 7 May 2023 | 2023-05-07 / 7 May 2023 | the 14th of February / February 14th | Feb 1 / February 1st
    on 7 May, 2023 / May 2023 | ٢٥ / 25 | \uff12\uff15 / 25 | 二十五个 / 25 | 3万元 / 30000
    温度是-5度 / -5 | 我有3只猫 / 3
    7 days / 7 days. 8 days (including the last day) is also acceptable. | 25:50 / 25 minutes and 50 seconds (or 25:50)
    8 days / 7 days. 8 days (including the last day) is also acceptable.
    9 days / One week. Answers ranging from 7 days to 10 days are also acceptable.
    叫团子 / 团子 | 緑茶です / 緑茶 | 我用iPhone拍的 / iPhone
    กินมะม่วง / มะม่วง
    ខ្ញុំចូលចិត្តស្វាយ / ស្វាយ
    ຂ້ອຍມັກກາເຟ / ກາເຟ
    서울에서 삽니다 / 서울 | 김민수입니다 / 김민수 | 3개입니다 / 3개 | Pepper예요 / Pepper
    वह दिल्ली में है / दिल्ली
    cafe\u0301 / café | Nora\u2019s cafe / Nora's cafe | İSTANBUL'da / istanbul | بالقاهرة / القاهرة
    مُحَمَّد / محمد | בירושלים / ירושלים
"""
WRONG = """
    2.5 / 25 | $150 / $1.50 | 5 / -5 | -5 / 5 | minus 5 / 5 | 3.5 / 3 | 3.5 / 5 | $12,500 / $500 | 12 500 / 500
    711 / 11
    0.5 / 5 | .5 / 5 | 1,200 / 1 | 1,5 / 15 | 5 million / 5 | 5k / 5 | $5M / $5 | 5万 / 5 | 十三 / 三
    零下5度 / 5 | 10² / 102
    €500 / $500 | 500 euros / $500 | 20% / $20 | 70 kg / 70 pounds | 50 cents / $50 | 2½ / 2 | 1/2 / 2 | 1/2 / 1-2
    twenty-five / five | twenty five / 20 | three hundred / 3 | no one / 1 | 2-3 eggs / 3 eggs | 23 / 2-3 | 6:30 / 6
    6:30 am / 6:30 pm | 630 / 6:30 | 3rd / 3 | S22 / 22 | 7 / 007 | 1.2.3 / 1.2 | Python 3.1 / Python 3.10 | 3fa9 / 3
    17 May 2023 / 7 May 2023 | 2023-07-05 / 7 May 2023 | C++ / C | C# / C++ | A- / A+ | vitamin / vitamin A
    9 days / 7 days. 8 days (including the last day) is also acceptable.
    काम / कम | दिल / दाल | किताब / ताब | ม้า / ม
    ข้าว / ข่าว | 서울대학교 / 서울 | 김치 / 김 | má / ma
"""


@pytest.mark.parametrize(("given", "gold"), pairs(RIGHT))
def test_a_right_answer_passes(given, gold):
    assert holds_all([given], [gold])


@pytest.mark.parametrize(("given", "gold"), pairs(WRONG))
def test_a_wrong_answer_fails(given, gold):
    assert not holds_all([given], [gold])
    assert not exact_match(given, gold)
    assert token_f1(given, gold) < 1


def test_among_hits_a_number_keeps_its_value_and_a_number_word_is_no_digit():
    hits = ["Two days ago it was -5.", "The rent is $1,200."]
    found = {gold: holds_all(hits, [gold], in_context=True) for gold in ("2", "two", "5", "-5", "200", "1200")}
    assert [gold for gold in found if found[gold]] == ["two", "-5", "1200"]


@pytest.mark.parametrize(
    ("given", "gold", "f1"),
    [
        ("杭州。", "杭州", 1),
        ("叫团子", "团子", 0.8),
        ("緑茶です", "緑茶", 2 / 3),
        ("กินมะม่วง", "มะม่วง", 0.8),
        ("서울에서", "서울", 1),
        ("the U.S.", "US", 1),
        ("2.5", "25", 0),
        ("", "25", 0),
    ],
)
def test_f1_counts_characters_where_a_script_has_no_spaces(given, gold, f1):
    assert token_f1(given, gold) == pytest.approx(f1)


REFUSALS = """
    You never told me. | There are no notes about a vet. | While I know your dentist, I have no record of a vet.
    I don't know. | I don\u2019t have that information. | null | N/A | Unknown | **Not mentioned**
    No information available.
    I'm sorry, but I can't answer that from the notes. | The notes do not say who the vet is. | Cannot be determined.
    Based on the provided notes, there is no mention of a vet. | The vet is not mentioned in the notes. | I'm not sure.
    Not mentioned. The notes only name the dentist. | There is no record of a trip on May 7, 2023. | Not specified
    The information provided is not enough. You mentioned your cat Luna but not your hamster. | Answer: unknown
    I couldn't find anything about that. Could you tell me more? | That isn't in my notes. | Insufficient information
    Nicht erwähnt. | Ich weiß es nicht. | Je ne sais pas. | No lo sé. | Не знаю. | 抱歉\uff0c我不知道。
    わかりません。 | 모르겠습니다 | ไม่ทราบ
    Not mentioned [1]. Note 1 is about a dentist.
"""  # noqa: RUF001
ANSWERS = """
    Although the first name is not mentioned, the dentist is Dr Olwen. | Vitamin D. The dose is not specified.
    The dentist is Dr Olwen and her first name is not mentioned
    5. The colour is not mentioned. | Her first name is not stated, but the notes say Dr Olwen.
    Dr Olwen (first name not mentioned) | Dr. Olwen, though her first name is not mentioned | Paris, date not specified
    The first name is not mentioned, but it is Dr Olwen. | I'm not sure, but I think 25.
    Leeds. No information available on when.
    Unknown Pleasures | No | 0 | No, she doesn't know how to swim | 404 Not Found | The room is not available
    No record label
    杭州\uff08具体地址未提及\uff09 | Dr Olwen \u2014 I don't know her first name
    In Leeds, street not mentioned
"""


@pytest.mark.parametrize("text", [text for (text,) in pairs(REFUSALS)])
def test_an_ordinary_refusal_abstains(text):
    assert is_refusal(text)


@pytest.mark.parametrize("text", [text for (text,) in pairs(ANSWERS)])
def test_an_answer_with_a_remark_does_not_abstain(text):
    assert not is_refusal(text)
