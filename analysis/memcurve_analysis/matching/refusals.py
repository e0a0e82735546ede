"""Telling a refusal to answer from an answer with a remark."""

import regex

from memcurve_analysis.matching.words import normalised

_NOTES = r"(?:notes?|context|texts?|passages?|records?|memor(?:y|ies)|conversations?|history|documents?|information)"
_KNOWLEDGE = r"(?:information|info|details?|data|records?|mention|knowledge|memory|evidence|answer|indication|context)"
_ALONE = (
    r"(?:(?:it|that|this|the\ answer|answer)(?:'s|\ is|:)\ )?"
    r"(?:null|none|nil|n/?a|unknown|unclear|uncertain|unsure|unspecified|undetermined|unanswerable|idk"
    r"|no\ (?:idea|clue)|not\ (?:known|sure|certain|found|available|given|applicable|clear|listed)"
    r"|nothing\ (?:was\ )?found"
    r"|unbekannt|inconnu|desconocido|desconhecido|sconosciuto|onbekend|неизвестно|未知|不明(?:です)?|不详|없음)"
)
_ENGLISH = rf"""
    \b(?:
        (?:^|\b(?:i|we)\ )(?:\w+ly\ |just\ |still\ )?(?:do|did|would)\ not\ (?:\w+ly\ )?(?:know|recall|remember)
      | (?:^|\b(?:i|we)(?:\ am|'m|\ are|\ was)?\ )(?:can\ not|could\ not|unable\ to|not\ able\ to)\ (?:\w+ly\ )?
            (?:answer|say|tell|determine|find|know|provide|recall|remember|locate|confirm|identify|help)
      | i(?:\ am|'m)\ (?:not\ (?:sure|certain|aware)|unsure) | i\ have\ no\ (?:idea|clue|way) | i\ do\ not\ see
      | (?:^|\bi\ )do\ not\ have\ (?:[\w']+\ ){{0,3}}(?:{_KNOWLEDGE}|{_NOTES}|that$|access)
      | (?:{_NOTES}(?:\ \w+)?|you|^it|^they|^)\ ?(?:do|does|did|have|has)\ not\ (?:\w+ly\ )?
            (?:say|said|tell|told|mention(?:ed)?|specif(?:y|ied)|stated?|indicated?)
      | {_NOTES}(?:\ \w+)?\ (?:do|does)\ not\ (?:\w+ly\ )?
            (?:contain|include|hold|provide|give|have|cover|answer|name|show)
      | not\ (?:\w+ly\ |been\ )?(?:mentioned|specified|stated) | never\ mentioned | you\ never\ (?:told|said)
      | i\ (?:have\ not\ been|was\ not)\ told | i\ do\ not\ (?:think|believe)\ .*\ (?:mentioned|said|told)
      | (?:^|there\ are\ )no\ (?:relevant\ )?(?:notes|memories) | ^nothing\ (?:about|on)\ (?:that|this)
      | (?:^|(?:is|are|was|were)\ )not\ (?:provided|recorded|documented)$
      | (?:not|nothing|unknown|unclear)\ (?:\w+\ ){{0,3}}(?:in|from)\ (?:the|my|these|your|our)\ (?:\w+\ )?{_NOTES}
      | none\ of\ the\ (?:\w+\ )?{_NOTES} | {_NOTES}\ (?:says?|contains?|holds?)\ nothing
      | (?:no|not\ enough|insufficient|not\ have\ enough)\ (?:(?:such|relevant|specific|available|sufficient)\ )?
            {_KNOWLEDGE}(?=$|\ (?:of|on|about|regarding|in|to|for|that|is|was|available|found|provided|given|exists?)\b)
      | (?:information|answer)(?:\ \w+)?\ (?:is\ )?
            (?:not\ (?:enough|available|provided|given|found|known)|unavailable|insufficient)
      | (?:can\ not|could\ not)\ be\ (?:determined|answered|inferred)
      | (?:impossible|not\ possible|no\ way)\ to\ (?:say|tell|know|determine|answer)
    )\b
"""
_OTHER_LANGUAGES = """
    nicht erwähnt|nicht angegeben|nicht genannt|nicht bekannt|keine (?:information|angabe|ahnung)
    ich weiss (?:es |das )?nicht|weiss ich (?:leider )?nicht
    je ne (?:le )?sais pas|(?:non|pas) (?:mentionné|précisé|indiqué)
    aucune (?:information|mention)|pas (?:d'|cette )information
    \\bno (?:lo )?sé\\b|\\bno (?:se menciona|mencionad|se especifica|(?:tengo|hay) (?:esa |suficiente )?información)
    não sei\\b|não (?:é |foi )?mencionad|não (?:tenho|há) (?:essa )?informaç
    non (?:lo )?so\\b|non (?:è )?(?:menzionat|specificat)|nessuna informazione
    ik weet het niet|weet ik niet|niet (?:vermeld|genoemd)|geen informatie
    nie wiem|nie wspomniano|brak informacji|bilmiyorum|belirtilmemiş|bilgi yok|vet inte|không biết|không được đề cập
    không có thông tin|tidak tahu|tidak disebutkan|не знаю|не упомина|не упомянут|не указан|нет (?:информации|данных)
    不知道|不清楚|(?:未|没有?|沒有?)提[及到]|[没沒]有(?:相关|相關|这个|足够的?)?(?:信息|資訊|记录)|无法(?:确定|回答)|無法(?:確定|回答)
    (?:わ|分)かりません|(?:わ|分)からない|知りません|(?:記載|言及|情報|記録)(?:されていません|[がは]?ありません|なし)
    모르겠|모릅니다|몰라요|알 수 없|언급되(?:지 않|어 있지 않)|(?:언급|정보|기록)[이가은는]? 없
    ไม่ทราบ|ไม่รู้(?!จัก|สึก)|ไม่มีข้อมูล|ไม่ได้(?:กล่าวถึง|ระบุ)|नहीं पता|पता नहीं|जानकारी नहीं|उल्लेख नहीं
    لا أعرف|لا أعلم|غير مذكور|لم يذكر|لا توجد معلومات|לא יודע|לא מוזכר|אין מידע
"""
_REFUSAL = regex.compile(rf"^{_ALONE}$|{_ENGLISH}", regex.VERBOSE)
_FOREIGN_REFUSAL = regex.compile("|".join(line.strip() for line in _OTHER_LANGUAGES.strip().splitlines()))
_BUT = r"\b(?:but|however|(?:al)?though|probably|maybe|i think|aber|mais|pero)\b|但"
_PREAMBLE = regex.compile(
    r"(?:i(?:'m| am) )?(?:sorry|afraid)$|i apologi[sz]e|(?:apologies|unfortunately|however|hmm+|well|answer)$"
    r"|(?:based on|according to|from|in|given|looking at|i(?: have)? (?:checked|searched|looked))\b"
    rf".*\b(?:{_NOTES}|what)\b"
    r"|(?:leider|(?:es )?tut mir leid|désolée?|lo siento|desculpe|mi dispiace|извините|к сожалению)$"
    r"|(?:很?抱歉|对不起|根据.*|すみません|申し訳.*|죄송.*)$"
)
_EXPLANATION = regex.compile(
    r"\b(?:only|just|mention(?:s|ed)?|discuss(?:es)?|not|no|nothing|none|please|if you|let me|feel free|happy to|sorry"
    r"|(?:could|can|would|may|might) you|you (?:could|can|may|might)|anything else|nur|seulement|solo|только)\b|只|请"
    rf"|^(?!{_BUT}).*\b{_NOTES}\b"
)
_SENTENCE_END = regex.compile(
    r"(?<!\b(?:dr|mrs?|ms|st|\p{L}))\.(?: |$)|\. (?=(?:the|there|its?|his|her|not?|i) )|\[\d+\]|[!?;。।()\[\]]"
    rf"| - |\u2014|  | and (?=(?:his|her|its|their) )|(?={_BUT})",
    regex.V1,
)
_CONCESSION = regex.compile(r"^(?:although|though|while) [^,]*,")
_COMMA = regex.compile(r"[,:、،]")
_CLAUSE_END = regex.compile(r"[,:](?!\d| \d{4}\b)|、|(?=\b(?:only|just)\b)")
_NOTE_NUMBERS = regex.compile(rf"\b{_NOTES} \d+(?:(?:, | and |-)\d+)*|\b\w+ {_NOTES}\b")
_DENIAL = regex.compile(r"\b(?:not?|none|nothing|never|whether|if)\b")
_EDGES = regex.compile(r"^\W+|[^\w\p{M}]+$")


def is_refusal(text: str) -> bool:
    """It begins by declining, and what follows only says why. "Dr Olwen (first name not mentioned)" is an answer."""
    declined = False
    for sentence in filter(None, map(_trimmed, _SENTENCE_END.split(_CONCESSION.sub("", _spelled_out(text))))):
        clauses = [one for one in map(_trimmed, _COMMA.split(sentence)) if one]
        clauses = [one for one in clauses if _declines(one) or not _PREAMBLE.match(one)]
        if not clauses or (declined and _EXPLANATION.search(sentence)):
            continue
        if not _declines(clauses[0]):
            return False
        declined = True
    return declined


def asides(refusal: str) -> list[str]:
    """What it states besides declining, as "just Dr Olwen". The numbers of notes are no part of that."""
    sentences = _SENTENCE_END.split(_NOTE_NUMBERS.sub("", _spelled_out(refusal)))
    clauses = (_trimmed(clause) for sentence in sentences for clause in _CLAUSE_END.split(sentence))
    return [clause for clause in clauses if clause and not _declines(clause) and not _DENIAL.search(clause)]


def _spelled_out(text: str) -> str:
    return normalised(text).casefold().replace("can't", "cannot").replace("cannot", "can not").replace("n't", " not")


def _declines(clause: str) -> bool:
    return bool(_REFUSAL.search(clause) or _FOREIGN_REFUSAL.search(clause))


def _trimmed(text: str) -> str:
    return _EDGES.sub("", text)
