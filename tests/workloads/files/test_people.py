import json

import pytest

from memcurve_workloads.files import limits
from tests.workloads.files.samples import history, texts, zipped


def said(workload):
    return [(event.text, event.time) for event in history(workload)]


def slack(ts, text, **more):
    return {"type": "message", "ts": f"17445546{ts}.000200", "user": "U1", "text": text} | more


SLACK = {
    "users.json": [{"id": "U1", "name": "ana", "profile": {"real_name": "Ana Sá"}}, {"id": "U2", "name": "rui"}],
    "channels.json": [{"id": "C1", "name": "ovens"}],
    "flour/2025-04-13.json": [slack(20, "1 &lt; 2", user="U2"), slack(40, "", files=[{"url_private": "?t=xoxe-1"}])],
    "ovens/2025-04-13.json": [
        slack("00", "<@U1> has joined", subtype="channel_join"),
        slack(30, "Done", subtype="bot_message", user=None, username="ci"),
        slack(10, "<@U2> see <#C1|ovens> and <https://example.com/a|this>"),
    ],
}


def test_slack_keeps_names_and_channels_in_the_order_of_time(load):
    export = zipped({f"export/{name}": json.dumps(items) for name, items in SLACK.items()})
    workload = load(export, "question,evidence\nWho compared?,2\n")
    assert [(one.text, one.source, one.session) for one in history(workload)] == [
        ("Ana Sá: @rui see #ovens and this (https://example.com/a)", "user", "ovens"),
        ("rui: 1 < 2", "user", "flour"),
        ("ci: Done", "assistant", "ovens"),
    ]
    assert history(workload)[0].time == "2025-04-13T14:30:10.000200Z"
    assert workload.questions(3, None)[0].gold[0].text == "rui: 1 < 2"
    repairs = workload.provenance.repairs
    assert repairs['notices of the type "channel_join", dropped'] == repairs["images and other files, dropped"] == 1


def telegram(text, minute=30, **more):
    times = {"date": f"2025-04-13T20:{minute}:00", "date_unixtime": str(1744554600 + 60 * (minute - 30))}
    return {"id": 1, "type": "message", **times, "from": "Ana", "from_id": "user1", "text": text} | more


@pytest.mark.parametrize("sort_keys", [False, True])
def test_telegram_keeps_speakers_and_the_offset(load, sort_keys):
    messages = [
        telegram(["see ", {"type": "bold", "text": "this"}]),
        telegram("", type="service"),
        telegram("", photo="a"),
    ]
    workload = load(
        json.dumps({"name": "Ana", "type": "personal_chat", "id": 1, "messages": messages}, sort_keys=sort_keys)
    )
    assert said(workload) == [("Ana: see this", "2025-04-13T20:30:00+06:00")]
    assert workload.provenance.repairs["notices of the application, dropped"] == 1


def test_a_telegram_account_is_one_history_with_a_session_for_each_chat(load):
    first = {"type": "personal_chat", "id": 2, "messages": [telegram("a"), telegram("c", 50)]}
    second = {"type": "bot_chat", "id": 1, "messages": [telegram("b", 40)]}
    account = {"about": "Data from Telegram.", "contacts": {"list": []}, "chats": {"about": "", "list": [first]}}
    a, b, c = history(load(account | {"left_chats": {"list": [second]}}))
    assert (a.text, b.text, c.text, b.source) == ("Ana: a", "Ana: b", "Ana: c", "assistant")
    assert a.session == c.session != b.session


def test_telegram_is_read_a_message_at_a_time(load, refusal, monkeypatch):
    monkeypatch.setattr(limits, "ITEM_VALUES", 20)
    chat = json.dumps({"id": 1, "messages": [telegram("a")] * 50}, indent=1)
    assert len(texts(load(chat))) == 50
    assert f"line {len(chat[:-20].rstrip().splitlines())}: the file ends in the middle" in refusal(chat[:-20])


@pytest.mark.parametrize(
    "stamp",
    [
        "[13/04/2025, 14:30:00] ",
        "\u200e[4/13/25, 2:30:00\u202fPM] ",
        "[13.04.25, 14:30:00] ",
        "[13-04-2025 14:30:00] ",
        "[2025/4/13 下午2:30:00] ",
        "[13.4.2025 klo 14.30.00] ",
        "4/13/25, 2:30 PM - ",
        "13/04/2025 à 14:30 - ",
        "13/4/25, 2:30 p.\xa0m. - ",
        "13/04/25 14.30 - ",
        "13.04.25, 2:30 nachm. - ",
        "13/04/2025, 2:30 in the afternoon - ",
        "2025-04-13, 2:30 p.m. - ",
        "2025. 4. 13. 오후 2:30 - ",
        "١٣\u200f/٤\u200f/٢٠٢٥، ٢:٣٠ م - ",
    ],
)
def test_whatsapp_is_read_in_each_spelling_of_a_date(load, stamp):
    chat = f"{stamp}Rui added you\r\n{stamp}Ana Sá: flour:\r\n\r\n- rye\r\n{stamp}+351 91: ok"
    time = "2025-04-13T14:30:00Z"
    assert said(load(chat)) == [("Ana Sá: flour:\n\n- rye", time), ("+351 91: ok", time)]


def whatsapp(*days):
    return "".join(f"{day}, 12:05 am - Ana: hi\n" for day in days)


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (["3/4/25", "13/4/25"], "2025-04-03"),
        (["3/4/25", "3/14/25"], "2025-03-04"),
        (["11/3/25", "2/4/25"], "2025-03-11"),
        (["1/1/25", "2/2/25"], "2025-01-01"),
        (["25/04/28", "25/05/01"], "2025-04-28"),
    ],
)
def test_the_other_dates_settle_the_order(load, days, first):
    assert history(load(whatsapp(*days)))[0].time == f"{first}T00:05:00Z"


@pytest.mark.parametrize("days", [["3/4/25", "3/5/25"], ["3/4/2025", "3/4/2025"], ["25/04/13", "25/04/14"]])
def test_an_order_that_the_chat_does_not_settle_is_asked_for(refusal, days):
    assert "line 1: time" in (refused := refusal(whatsapp(*days)))
    assert "day_first" in refused


def test_the_plan_settles_the_order(load):
    assert history(load(whatsapp("3/4/25", "3/5/25"), day_first=False))[0].time == "2025-03-04T00:05:00Z"


def test_an_unknown_calendar_or_half_of_the_day_is_refused(refusal):
    assert 'line 1: "13/4/2568" is no date' in refusal(whatsapp("13/4/2568", "13/4/2568"))
    assert 'line 1: memcurve cannot tell what "ch"' in refusal("13/4/25, 2:30 ch - Ana: hi\n" * 2)


def test_whatsapp_drops_notices_and_attachments_and_keeps_captions(load):
    lines = [
        "Bakery: \u200eMessages and calls are end-to-end encrypted.",
        'Rui changed the subject to "Plan: rye"',
        "Ana: <Medien ausgeschlossen>",
        "Ana: \u200eimage omitted",
        "Ana: This message was deleted",
        "Ana: IMG-20250413-WA0001.jpg (file attached)\nthe oven",
        "~\u202fRui: rye \u200e<attached: 00001-PHOTO.jpg>",
        "Rui: wheat \u200e<This message was edited>",
    ]
    chat = "".join(f"[13/04/2025, 14:30:00] {line}\n" for line in lines)
    workload = load(zipped({"_chat.txt": chat, "00001-PHOTO.jpg": "\0", "notes.txt": "flour"}))
    assert texts(workload) == ["Ana: the oven", "Rui: rye", "Rui: wheat"]
    repairs = workload.provenance.repairs
    assert (repairs["notices of the application, dropped"], repairs["images and other files, dropped"]) == (3, 4)


def test_a_pasted_date_or_tag_stays_in_its_message(load):
    text = "<div>\n01.02.2020, 10:00 - Rui: rye\n[01/02/2020, 10:00] Rui: wheat"
    assert texts(load(f"13/04/2025, 14:30 - Ana: {text}\n" * 2)) == [f"Ana: {text}"] * 2


def test_a_dated_title_does_not_make_a_table_a_chat(load):
    assert texts(load("13/04/2025 14:30 - Export: notes\ntext,id\nflour,1\n")) == ["flour"]


def test_an_unclear_date_is_quoted_as_the_chat_has_it_with_the_flags_that_settle_it(load, refusal):
    chat = "[3/2/25, 8:02:10 AM] Ana: one\n[3/2/25, 8:03:00 AM] Rui: two\n"
    assert 'time "3/2/25, 8:02:10 AM"' in refusal(chat) and "--day-first or --month-first" in refusal(chat)
    assert {event.session for event in history(load(chat, day_first=True))} == {"chat"}
